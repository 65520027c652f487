"""Evidence about each account, taken alone."""
