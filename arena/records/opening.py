"""How a game that starts from a position got there. Playing that again shows that the rules allow it."""

from collections.abc import Iterator, Sequence

import msgspec

from arena.errors import ArenaError
from arena.games import Action, Game
from arena.games.table import Table


class Stretch(msgspec.Struct, frozen=True):
    """The first moves of a game, which may itself have started where an earlier stretch ended."""

    key: bytes
    actions: list[int]


Opening = tuple[Stretch, ...]


def table_after(game: Game, opening: Sequence[Stretch], key: bytes) -> Table:
    """A game with the dice of `key`, from where the opening ends."""
    if not opening:
        return Table(game, key)
    table = Table(game, opening[0].key)
    for stretch, next_key in zip(opening, [*(later.key for later in opening[1:]), key], strict=True):
        for _ in turns(table, stretch.actions):
            pass
        table.start_here(next_key)
    return table


def turns(table: Table, actions: list[int]) -> Iterator[Action]:
    """Plays recorded actions. Each is yielded just before it is played."""
    for turn, index in enumerate(actions, 1):
        legal = [] if table.state["to_move"] is None else table.game.legal(table.state)
        if not 0 <= index < len(legal):
            raise ArenaError(
                f"The action of turn {turn} is not legal, so the record has been damaged or altered."
            )
        yield legal[index]
        table.act(legal[index])
