"""The one exception that a user is meant to see."""


class ArenaError(Exception):
    """Something that the user can put right. The message names the cause and the remedy."""
