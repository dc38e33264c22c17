"""A bot's files, from whatever its author hands in to a form that is stored by content."""

from arena.bots.bundle import Bundle
from arena.bots.collection import bot_paths, could_be_many_bots, holds_many_bots
from arena.bots.listing import MOST_BYTES, TooLarge
from arena.bots.reader import Submission, bare_name, is_package, read_bot, read_upload

__all__ = [
    "MOST_BYTES",
    "Bundle",
    "Submission",
    "TooLarge",
    "bare_name",
    "bot_paths",
    "could_be_many_bots",
    "holds_many_bots",
    "is_package",
    "read_bot",
    "read_upload",
]
