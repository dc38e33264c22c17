"""A contest over HTTP. This package needs the `server` extra."""
