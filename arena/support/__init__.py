"""Helpers for text, files and packaged data, which every other package uses."""
