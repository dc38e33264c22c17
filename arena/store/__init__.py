"""All of the arena's SQL. Functions take a connection, so that a caller can join them in one transaction."""
