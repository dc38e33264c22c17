"""Start positions. Each is stored as the dice and moves that led to it, so replaying them proves it legal."""

from collections.abc import Iterator, Sequence

import msgspec

from arena.errors import ArenaError
from arena.games import Action, Game
from arena.games.table import Table


class Stretch(msgspec.Struct, frozen=True):
    """One step on the way to a start position: a dice key, and the actions that were played with its dice."""

    key: bytes
    actions: list[int]


StartPosition = tuple[Stretch, ...]


def table_after(game: Game, opening: Sequence[Stretch], key: bytes) -> Table:
    """Return a game in progress, replayed up to the start position `opening`. Later dice come from `key`."""
    if not opening:
        return Table(game, key)
    table = Table(game, opening[0].key)
    for stretch, next_key in zip(opening, [*(later.key for later in opening[1:]), key], strict=True):
        for _ in turns(table, stretch.actions):
            pass
        table.start_here(next_key)
    return table


def turns(table: Table, actions: list[int]) -> Iterator[Action]:
    """Play recorded actions, each an index into the legal ones, and yield each just before it is played."""
    for turn, index in enumerate(actions, 1):
        legal = [] if table.state["to_move"] is None else table.game.legal(table.state)
        if not 0 <= index < len(legal):
            raise ArenaError(
                f"The action of turn {turn} is not legal, so the record has been damaged or altered."
            )
        yield legal[index]
        table.act(legal[index])
