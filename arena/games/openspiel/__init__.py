"""OpenSpiel's two-player dice games, which need the extra `openspiel`. See docs/openspiel.md."""
