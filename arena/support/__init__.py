"""Helpers for text, files and settings, which every other package uses."""
