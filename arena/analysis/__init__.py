"""Luck and mistakes, for any game that has an evaluator. See docs/luck.md and docs/reviews.md."""
