"""Entering a field of bots, and playing it."""
