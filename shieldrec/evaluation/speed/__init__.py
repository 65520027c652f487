"""Time and memory of the public features, beside their peers. `shieldrec bench speed` runs them."""
