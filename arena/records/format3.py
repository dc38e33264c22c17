"""Version 3 of the formats that have one. Nothing here changes once it has been released."""

from typing import Literal

from arena.records import format2


class ArchiveHead(format2.ArchiveHead):
    """The fields are those of version 2, but the ratings count every game and allow for a bot's form."""

    format: Literal[1, 2, 3] = 3  # type: ignore[assignment]
