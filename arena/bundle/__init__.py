"""A bot's files, from whatever its author hands in to a form that is stored by content."""

from arena.bundle.content import Bundle
from arena.bundle.reader import (
    MOST_BYTES,
    Submission,
    bot_paths,
    could_be_many_bots,
    holds_many_bots,
    read_bot,
    read_upload,
)

__all__ = [
    "MOST_BYTES",
    "Bundle",
    "Submission",
    "bot_paths",
    "could_be_many_bots",
    "holds_many_bots",
    "read_bot",
    "read_upload",
]
