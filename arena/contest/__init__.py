"""A hosted contest, apart from its HTTP server. See docs/contest.md."""
