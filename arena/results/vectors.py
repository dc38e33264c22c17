"""Test vectors, for someone who writes a game's rules again in another language. See docs/sdk.md."""

from collections.abc import Iterator
from pathlib import Path
from random import Random

from arena.errors import ArenaError
from arena.games import Game, State
from arena.games.dice import secret_from_seed
from arena.games.table import Table
from arena.support.tables import Row, write_rows

DEFAULT_STATES = 1000


def write_vectors(game: Game, fewest: int, path: Path) -> None:
    if path.suffix.lower() != ".jsonl":
        raise ArenaError(f"{path} must end in .jsonl, as test vectors are JSON lines.")
    write_rows(_vectors(game, fewest), path)


def _vectors(game: Game, fewest: int) -> Iterator[Row]:
    """Every state of whole random games, which are the same each time."""
    seed = 0
    while fewest > 0:
        table, rng = Table(game, secret_from_seed(seed)), Random(seed)
        while table.state["to_move"] is not None:
            table.act(rng.choice(table.game.legal(table.state)))
        for state, _ in table.steps:
            yield {"rules": table.game.rules, "state": state} | _what_follows(table.game, state)
        seed, fewest = seed + 1, fewest - len(table.steps)


def _what_follows(game: Game, state: State) -> Row:
    if game.is_over(state):
        return {"winner": game.winner(state)}
    if game.is_throw(state):
        throw = game.throw(state)
        outcomes = [
            {"faces": faces, "chance": chance, "state": game.land(state, faces)[0]}
            for chance, faces in throw.odds()
        ]
        return {"throw": throw._asdict(), "outcomes": outcomes}
    legal = game.legal(state)
    return {
        "view": game.view(state, state["to_move"]),
        "legal": legal,
        "after": [game.apply(state, action)[0] for action in legal],
    }
