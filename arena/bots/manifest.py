"""`bot.toml`. See docs/bots.md."""

import shlex
from typing import Any

import msgspec

from arena.bots.params import check_params
from arena.errors import ArenaError
from arena.support.settings import invalid_setting, read_toml

MANIFEST = "bot.toml"
_LONGEST = 64 * 1024


class Manifest(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str = ""
    language: str = ""
    main: str = ""
    build: str | list[str] = ""
    run: str | list[str] = ""
    args: str | list[str | int | float] = ""
    params: dict[str, Any] = {}

    def __post_init__(self) -> None:
        check_params(self.params, MANIFEST)
        if self.run and not words(self.run):
            raise ArenaError(f"{MANIFEST} has a blank `run`. Give a command, or remove the line.")

    @property
    def main_path(self) -> str:
        return self.main.replace("\\", "/").removeprefix("./")


def read_manifest(data: bytes | None) -> Manifest:
    if data is not None and len(data) > _LONGEST:
        raise ArenaError(
            f"{MANIFEST} is over the limit of {_LONGEST // 1024} KiB. Move data to a file of its own."
        )
    try:
        return msgspec.convert(read_toml(data or b"", MANIFEST), Manifest)
    except msgspec.ValidationError as error:
        raise invalid_setting(MANIFEST, error, Manifest) from None


def words(command: str | list[str] | list[str | int | float]) -> list[str]:
    try:
        return shlex.split(command) if isinstance(command, str) else [str(word) for word in command]
    except ValueError as error:
        raise ArenaError(f"{MANIFEST} has a command that cannot be split into words: {error}.") from None
