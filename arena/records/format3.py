"""Version 3 of the stored formats that have one. Nothing here changes once it has been released."""

from typing import Literal

from arena.records import format2


class ArchiveHead(format2.ArchiveHead):
    """An archive's `tournament.json`.

    Unlike version 2's, its ratings count every game, and allow for a bot's playing better in some series.
    """

    house: list[int] = []  # noqa: RUF012
    format: Literal[1, 2, 3] = 3  # type: ignore[assignment]
