"""A bot's files: reading what an author hands in, storing it by content, and planning how to build it."""

from arena.bots.bundle import Bundle
from arena.bots.collection import bot_paths, holds_many_bots, spare_bots
from arena.bots.packages import MOST_BYTES, TooLarge, bare_name, is_package
from arena.bots.reader import Submission, read_bot, read_files, read_upload

__all__ = [
    "MOST_BYTES",
    "Bundle",
    "Submission",
    "TooLarge",
    "bare_name",
    "bot_paths",
    "holds_many_bots",
    "is_package",
    "read_bot",
    "read_files",
    "read_upload",
    "spare_bots",
]
