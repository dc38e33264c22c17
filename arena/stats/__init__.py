"""Scores, ratings, rankings and sequential tests."""
