"""Finding and checking bots, and playing them: tournaments, matches, comparisons, tuning and reviews."""
