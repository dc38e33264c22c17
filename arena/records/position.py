"""Reads and writes a position file: a start position, and the moves that its owner accepts there."""

import json
import textwrap
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import tomli_w

from arena.errors import ArenaError
from arena.games import Game, find_game
from arena.games.table import Table
from arena.records.start_position import StartPosition, table_after
from arena.support.files import read_small, replacing
from arena.support.settings import invalid_setting, read_toml
from arena.support.text import excerpt, printable

ENDING = ".toml"


class Position(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A test for a bot: a point in a game where it must move, and the moves that pass."""

    game: str
    version: int
    opening: Annotated[StartPosition, msgspec.Meta(min_length=1)]
    rules: dict[str, Any] = {}  # Only options that differ from their defaults are listed.
    accept: list[str] = []  # Moves are named in words. If there are none, any legal move passes.
    format: Literal[1] = 1

    @classmethod
    def of(cls, game: Game, opening: StartPosition, accept: list[str]) -> "Position":
        usual = type(game)().options
        rules = {name: value for name, value in game.options.items() if value != usual[name]}
        return cls(game.name, game.version, opening, rules, accept)

    def load_game(self) -> Game:
        return find_game(self.game, self.version)(self.rules)

    def table(self) -> Table:
        """Return the game as it stands at this position."""
        return table_after(self.load_game(), self.opening, key=b"")


def write_position(position: Position, comment: str, path: Path) -> None:
    """Write a position file that opens with `comment`."""
    fields = msgspec.to_builtins(position)
    # This part is written by hand, because tomli_w would give each action a line.
    stretches = [
        f"\n[[opening]]\nkey = {json.dumps(one['key'])}\nactions = {one['actions']}\n"
        for one in fields.pop("opening")
    ]
    head = textwrap.indent(printable(comment), "# ", lambda _: True)
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as staged:
        staged.write_text("".join([head, "\n\n", tomli_w.dumps(fields), *stretches]), encoding="utf-8")


def read_position(path: Path) -> Position:
    """Read a position file, and replay its moves to check that the rules allow the position."""
    data = read_small(path)
    fields = {} if data.lstrip().startswith(b"{") else read_toml(data, str(path))
    if not fields.keys() >= {"game", "version", "opening"}:
        raise ArenaError(f"{path} is not a position.", "make_position")
    try:
        position = msgspec.convert(fields, Position)
        over = position.table().state["to_move"] is None
    except msgspec.ValidationError as error:
        raise invalid_setting(str(path), error, Position) from None
    except ArenaError as error:
        raise ArenaError(f"{path}: {excerpt(str(error), 400)}") from None
    if over:
        raise ArenaError(f"{path} is of a game that is over.", "make_position")
    return position
