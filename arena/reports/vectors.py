"""Test vectors, for someone who writes a game's rules again in another language. See docs/sdk.md.

A vector is one line of JSON: a state of the game, and what the rules say can follow it.
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, count
from pathlib import Path
from random import Random
from typing import NamedTuple

import msgspec

from arena.errors import ArenaError
from arena.games import Game, State
from arena.games.dice import secret_from_seed
from arena.games.table import Table
from arena.reports.exploration import StepExample, StepKind, find_examples
from arena.support.files import replacing
from arena.support.tables import Row

MOST_BYTES = 4_900_000
MOST_STATES = 1000  # Random games add states to a file of the default size only up to this many lines.


class Coverage(NamedTuple):
    """The phases, events and number of endings that a file of test vectors shows."""

    phases: list[str]
    events: list[str]
    endings: int


def write_vectors(game: Game, path: Path, fewest: int | None = None) -> Coverage:
    """Write the vectors of `make_vectors` to a file."""
    if path.suffix.lower() != ".jsonl":
        raise ArenaError(f"{path} must end in .jsonl, as test vectors are JSON lines.")
    lines, coverage = make_vectors(game, fewest)
    with replacing(path) as staged, staged.open("wb") as file:
        file.writelines(lines)
    return coverage


def make_vectors(game: Game, fewest: int | None = None) -> tuple[Iterator[bytes], Coverage]:
    """Return JSON lines for every phase, event and ending found, and then for states of random games.

    With `fewest`, whole random games are added until they have given that many states. Without it, random
    states are added up to `MOST_BYTES` or `MOST_STATES`.
    """
    examples = find_examples(game)
    covering = _covering_lines(examples)
    lines = chain(covering, _whole_games(game, fewest) if fewest else _filling(game, covering))
    return lines, Coverage(
        phases=sorted({phase for kind in examples for phase in (kind.phase, kind.next_phase)}),
        events=sorted({name for kind in examples for name in kind.event_names}),
        endings=len({kind.ending for kind in examples} - {None}),
    )


def _covering_lines(examples: dict[StepKind, StepExample]) -> list[bytes]:
    """Return test vectors, as JSON lines, that show every phase, event and ending.

    Vectors for the other kinds of step follow, as far as the file's size limit allows.
    """
    covered: set[object] = set()
    needed: list[StepExample] = []
    optional: list[StepExample] = []
    for kind, example in examples.items():
        shown = {("phase", kind.phase), ("ending", kind.ending), *kind.event_names}
        (optional if shown <= covered else needed).append(example)
        covered |= shown
    lines = dict.fromkeys(_lines_of(needed))
    room = MOST_BYTES - sum(map(len, lines))
    for line in _lines_of(optional):
        if line not in lines and len(line) <= room:
            lines[line] = None
            room -= len(line)
    return list(lines)


def _lines_of(examples: Iterable[StepExample]) -> Iterator[bytes]:
    previous = None
    for game, before, after in examples:
        if before is not previous:  # one state is often the example of many kinds
            yield _line(game, before)
        if game.is_over(after):
            yield _line(game, after)
        previous = before


def _filling(game: Game, written: list[bytes]) -> Iterator[bytes]:
    """Yield test vectors from random games until the file is full, skipping any over 1% of its size limit."""
    seen, room = set(written), MOST_BYTES - sum(map(len, written))
    for seed in range(MOST_STATES):  # a tiny game may have fewer states than that
        table = _random_game(game, seed)
        for state, _ in table.steps:
            if (line := _line(table.game, state)) in seen or len(line) > MOST_BYTES // 100:
                continue
            if len(line) > room or len(seen) >= MOST_STATES:
                return
            seen.add(line)
            room -= len(line)
            yield line


def _whole_games(game: Game, fewest: int) -> Iterator[bytes]:
    seeds = count()
    while fewest > 0:
        table = _random_game(game, next(seeds))
        yield from (_line(table.game, state) for state, _ in table.steps)
        fewest -= len(table.steps)


def _random_game(game: Game, seed: int) -> Table:
    table, rng = Table(game, secret_from_seed(seed)), Random(seed)
    while table.state["to_move"] is not None:
        table.act(rng.choice(table.game.legal(table.state)))
    return table


def _line(game: Game, state: State) -> bytes:
    vector = {"rules": game.rules, "state": state} | _what_follows(game, state)
    return msgspec.json.encode(vector) + b"\n"


def _what_follows(game: Game, state: State) -> Row:
    if game.is_over(state):
        return {"winner": game.winner(state)}
    if game.is_throw(state):
        throw = game.throw(state)
        outcomes = [
            {"faces": faces, "chance": _spelt(chance), "state": game.land(state, faces)[0]}
            for chance, faces in throw.odds()
        ]
        return {"throw": throw._asdict(), "outcomes": outcomes}
    legal = game.legal(state)
    return {
        "view": game.view(state, state["to_move"]),
        "legal": legal,
        "after": [game.apply(state, action)[0] for action in legal],
    }


@lru_cache(maxsize=1024)
def _spelt(chance: float) -> msgspec.Raw:
    """Return a chance as Python spells it, which for a small one differs from msgspec's way."""
    return msgspec.Raw(repr(chance))
