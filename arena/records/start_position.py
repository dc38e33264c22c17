"""Start positions. Each is stored as the dice and moves that led to it, so replaying them proves it legal."""

from collections.abc import Iterator, Sequence

import msgspec

from arena.errors import ArenaError
from arena.games import Action, Game
from arena.games.table import Table


class Stretch(msgspec.Struct, frozen=True):
    """A dice key and the first actions played with it. Several in a row lead to a start position."""

    key: bytes
    actions: list[int]


StartPosition = tuple[Stretch, ...]


def table_after(game: Game, opening: Sequence[Stretch], key: bytes) -> Table:
    """Return a game that stands at the start position `opening`, and throws the dice of `key` from there."""
    if not opening:
        return Table(game, key)
    table = Table(game, opening[0].key)
    for stretch, next_key in zip(opening, [*(later.key for later in opening[1:]), key], strict=True):
        for _ in turns(table, stretch.actions):
            pass
        table.start_here(next_key)
    return table


def turns(table: Table, actions: list[int]) -> Iterator[Action]:
    """Play recorded action indices on a table, and yield each action just before it is played."""
    for turn, index in enumerate(actions, 1):
        legal = [] if table.state["to_move"] is None else table.game.legal(table.state)
        if not 0 <= index < len(legal):
            raise ArenaError(
                f"The action of turn {turn} is not legal, so the record has been damaged or altered."
            )
        yield legal[index]
        table.act(legal[index])
