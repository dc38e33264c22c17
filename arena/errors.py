"""The one exception that a user is meant to see."""

from typing import Literal


class ArenaError(Exception):
    """An error that the user can put right. Its message names the cause and the remedy."""


RefusalCause = Literal["token", "closed", "not_found", "name", "live", "slow", "size", "bot", "rate", "busy"]


class Refusal(ArenaError):
    """A competitor's request is refused. Unlike other errors, the message is safe to show to them."""

    def __init__(self, cause: RefusalCause, message: str) -> None:
        super().__init__(message)
        self.cause = cause


class GameNotNamed(ArenaError):
    """A contest has several games, and the user did not say which one they mean."""
