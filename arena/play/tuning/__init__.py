"""Finding the best values for a bot's parameters. See docs/tuning.md."""
