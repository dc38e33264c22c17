"""Text, files and packaged data, for every other package."""
