"""Give the columns of a table in memory their meaning. `Ratings` and the readers of files build on this."""
