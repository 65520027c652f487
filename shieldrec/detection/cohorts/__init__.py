"""Cohorts: accounts that signed up together or share keys, and the items on which they meet."""
