"""Reads a bot's manifest, bot.toml. docs/bots.md describes its keys."""

import shlex
from typing import Any

import msgspec

from arena.bots.params import check_params
from arena.errors import ArenaError
from arena.support.settings import invalid_setting, read_toml

MANIFEST = "bot.toml"
_LONGEST = 64 * 1024
# Keys that describe a bot to people. The arena ignores them, while any other unknown key may be a typo.
_DESCRIPTIVE = ("author", "authors", "description", "email", "licence", "license", "url", "version")


class Manifest(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The settings in bot.toml. An empty value is one that the file leaves out."""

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
    def says_what_runs(self) -> bool:
        return bool(self.main or self.run or self.build)

    @property
    def main_path(self) -> str:
        return self.main.replace("\\", "/").removeprefix("./")


def read_manifest(data: bytes | None) -> Manifest:
    """Parse the content of bot.toml. None stands for a bot that has no such file."""
    check_manifest_size(len(data or b""))
    table = read_toml(data or b"", MANIFEST)
    try:
        return msgspec.convert({key: table[key] for key in table if key not in _DESCRIPTIVE}, Manifest)
    except msgspec.ValidationError as error:
        raise invalid_setting(MANIFEST, error, Manifest) from None


def check_manifest_size(size: int) -> None:
    if size > _LONGEST:
        raise ArenaError(
            f"{MANIFEST} is over the limit of {_LONGEST // 1024} KiB. Move data to a file of its own."
        )


def words(command: str | list[str] | list[str | int | float]) -> list[str]:
    """Return a command from bot.toml as a list of words, splitting a string as a shell would."""
    try:
        return shlex.split(command) if isinstance(command, str) else [str(word) for word in command]
    except ValueError as error:
        raise ArenaError(f"{MANIFEST} has a command that cannot be split into words: {error}.") from None
