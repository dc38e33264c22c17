"""All of a contest that needs no HTTP. See docs/contest.md."""

from typing import Literal

from arena.errors import ArenaError

Cause = Literal["token", "closed", "not_found", "name", "live", "slow", "size", "bot", "rate", "busy"]


class Refusal(ArenaError):
    """A "no" to a competitor. Unlike other errors, its message is fit for them to see."""

    def __init__(self, cause: Cause, message: str) -> None:
        super().__init__(message)
        self.cause = cause
