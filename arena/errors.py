"""The one exception that a user is meant to see."""

from typing import Literal

# The kinds of trouble for which the next step depends on the front end, which has a sentence for each.
Hint = Literal[
    "memory_limit",
    "tight_limits",
    "debugger",
    "missing_file",
    "missing_library",
    "missing_tool",
    "which_game",
    "which_rules",
    "which_seat",
    "which_results",
    "needs_sandbox",
    "own_bot",
    "make_archive",
    "make_saved_game",
    "make_position",
    "list_practice",
    "backup_exists",
    "backup_database",
    "restore_elsewhere",
    "learn",
    "learn_these_rules",
    "without_luck",
    "other_address",
    "no_plugin",
    "more_seconds",
    "new_student",
    "terminal_play",
    "crash",
]


class ArenaError(Exception):
    """An error that the user can put right. Its message names the cause; it or the hint gives the remedy."""

    def __init__(self, message: str = "", hint: Hint | None = None) -> None:
        super().__init__(message)
        self.hint = hint


RefusalCause = Literal["token", "closed", "not_found", "name", "live", "slow", "size", "bot", "rate", "busy"]


class Refusal(ArenaError):
    """A competitor's request is refused. Unlike other errors, the message is safe to show to them."""

    def __init__(self, cause: RefusalCause, message: str) -> None:
        super().__init__(message)
        self.cause = cause


class AssignmentNotNamed(ArenaError):
    """A command could be about several assignments. `choices` has each one's name, and what it would mean."""

    def __init__(self, message: str, choices: dict[str, str]) -> None:
        super().__init__(message)
        self.choices = choices
