"""Writes games as arrays for machine learning, with a row for each decision. See docs/sdk.md."""

import gzip
import json
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from hashlib import blake2b
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.lib import format as npy

from arena.analysis.evaluators import find_evaluator
from arena.errors import ArenaError
from arena.games import Game, find_game
from arena.games.actions import Numbering
from arena.games.evaluator import result
from arena.games.table import tensor_layout
from arena.records.saved_game import SavedGame
from arena.records.start_position import turns
from arena.reports.parallel import ParallelCalls
from arena.store import games, leaderboards
from arena.store.tournaments import Tournament
from arena.store.workspace import Workspace
from arena.support.files import replacing
from arena.support.progress import Progress

Rows = Mapping[str, Any]  # the new rows of each array, by its name. All arrays get the same number


class _GameRows(NamedTuple):
    """The rows of one game, with every array but its number."""

    id: int | None  # Only a rated game has one.
    rows: Rows
    digest: bytes  # of all that a learner sees of the game


class TrainingData:
    """Writes games as rows of training data.

    No game is written twice, so none can be in both training and test.
    """

    def __init__(self, write: Callable[[Rows], None], cache: Path) -> None:
        self._write, self._cache = write, cache
        self._seen: set[bytes] = set()

    @property
    def games(self) -> int:
        return len(self._seen)

    def add(self, saved: SavedGame) -> bool:
        """Write a game's decisions as rows, and return True.

        Return False for a game that was written already, and for a forfeit, whose result teaches nothing.
        """
        return self._write_if_new(_rows(saved, self._cache))

    def add_all(self, saved_games: Iterable[SavedGame]) -> None:
        """Add games in order, using every core."""
        with ParallelCalls(self._write_if_new) as calls:
            for saved in saved_games:
                calls.add(_rows, saved, self._cache)

    def _write_if_new(self, game: _GameRows | None) -> bool:
        if game is None or game.digest in self._seen:
            return False
        self._seen.add(game.digest)
        self._write({**game.rows, "game": np.full(len(game.rows["action"]), game.id or self.games)})
        return True


@contextmanager
def training_file(path: Path, game: Game, cache: Path) -> Iterator[TrainingData]:
    """Open an .npz file of training data, which is complete when the block ends."""
    if path.suffix.lower() != ".npz":
        raise ArenaError(f"{path} must end in .npz, as training data is in numpy's format.")
    numbers, size = tensor_layout(game)
    row = np.dtype(
        [
            ("observation", np.float32, (size,)),
            ("mask", np.bool_, (len(numbers),)),
            ("action", np.int32),
            ("result", np.float32),
            ("value", np.float32),
            ("seat", np.int8),
            ("game", np.int64),
        ]
    )
    with writing_npz(path, row) as write:
        yield TrainingData(write, cache)


def write_stored(
    workspace: Workspace, path: Path, tournament: Tournament, everything: bool, progress: Progress
) -> None:
    """Write a tournament's games as training data.

    `everything` adds the games of every other finished tournament with the same rules.
    """
    conditions = tournament.plan.conditions
    with (
        training_file(path, conditions.load_game(), workspace.cache) as data,
        workspace.db.reading() as sql,
    ):
        series = list(
            games.find_series(sql, tournament_id=None if everything else tournament.id, finished_only=True)
        )
        rules = {
            board: leaderboards.conditions_of(sql, board).rules for board in {one.board_id for one in series}
        }
        series = [one for one in series if rules[one.board_id] == conditions.rules]
        with progress(sum(one.score.games for one in series)) as advance:

            def stored_games() -> Iterator[SavedGame]:
                for stored in series:
                    yield from games.played(sql, stored).games()
                    advance(stored.score.games)

            data.add_all(stored_games())


@lru_cache(maxsize=1)
def _numbering(kind: type[Game], options: str) -> Numbering:
    """Return the numbering of a game's actions under the options that are given as JSON."""
    return tensor_layout(kind(json.loads(options)))[0]


def _rows(saved: SavedGame, cache: Path) -> _GameRows | None:
    """Replay a game and return its rows, or None if it was forfeited."""
    if saved.record.forfeiter is not None:
        return None
    conditions, table = saved.conditions, saved.table()
    numbers = _numbering(find_game(conditions.game, conditions.version), json.dumps(conditions.options))
    game, choices = table.game, [(table.state, action) for action in turns(table, saved.record.actions)]
    states = [state for state, _ in choices]
    seats = np.array([state["to_move"] for state in states])
    masks = np.zeros((len(states), len(numbers)), bool)
    for mask, state in zip(masks, states, strict=True):
        mask[numbers.of_all(game.legal(state))] = True
    evaluator = find_evaluator(game, cache)
    values, share = np.array(evaluator.values(states) if evaluator else np.nan), result(saved.record.winner)
    rows = {
        "observation": np.array(
            [game.encode_array(game.view(state, state["to_move"]), state["to_move"]) for state in states],
            np.float32,
        ),
        "mask": masks,
        "action": np.array(numbers.of_all([action for _, action in choices])),
        "result": np.where(seats, 1 - share, share),
        "value": np.where(seats, 1 - values, values),
        "seat": seats,
    }
    digest = blake2b(rows["observation"].tobytes() + rows["action"].tobytes(), digest_size=16).digest()
    return _GameRows(saved.id, rows, digest)


@contextmanager
def writing_npz(path: Path, row: np.dtype[Any]) -> Iterator[Callable[[Rows], None]]:
    """Yield a function that appends rows to an .npz file, which has an array for each field of `row`.

    The file may be larger than memory. A zip is written one member at a time, so the arrays wait in temporary
    files until the block ends.
    """
    with replacing(path) as staged, ExitStack() as stack:
        files = {
            name: stack.enter_context(tempfile.TemporaryFile(dir=path.parent)) for name in row.names or ()
        }
        spools = {name: stack.enter_context(gzip.GzipFile("", "wb", 1, file)) for name, file in files.items()}

        def add(rows: Rows) -> None:
            for name, spool in spools.items():
                spool.write(np.asarray(rows[name], row[name].base).tobytes())

        yield add
        with zipfile.ZipFile(staged, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name, file in files.items():
                shape = (spools[name].tell() // row[name].itemsize, *row[name].shape)
                spools[name].close()
                file.seek(0)
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member, gzip.open(file) as spool:
                    header = {"descr": row[name].base.str, "fortran_order": False, "shape": shape}
                    npy.write_array_header_1_0(member, header)
                    shutil.copyfileobj(spool, member)
