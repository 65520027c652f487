"""Evidence about each item's audience, held against the log's other audiences."""
