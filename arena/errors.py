"""The one exception that a user is meant to see."""


class ArenaError(Exception):
    """An error that the user can put right. Its message names the cause and the remedy."""
