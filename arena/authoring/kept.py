"""The games of the latest practice runs. They are files, so no rating, page or audit ever meets them."""

import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

import msgspec

from arena.bots.params import split_setting
from arena.errors import ArenaError
from arena.records.record import GameRecord, Series
from arena.records.saved_game import SavedGame, saved_games
from arena.results.game_rows import Only, fits, row_of
from arena.store.workspace import Workspace
from arena.support import journal
from arena.support.journal import Journal
from arena.support.names import name_key
from arena.support.tables import Row

MOST_RUNS, MOST_MB = 20, 100
RUN_MB, FORFEITS_MB = 40, 8  # the last part of a run's room is for series that have a forfeit

_ID = re.compile(r"[pP]([0-9]{1,9})\.([0-9]{1,9})")


class Batch(msgspec.Struct, frozen=True):
    run: int
    first: int  # its first game's number in the run
    series: Series
    games: list[GameRecord]

    def ids(self) -> list[str]:
        return [f"p{self.run}.{self.first + place}" for place in range(len(self.games))]


class Run:
    """Keeps one command's games. It makes no file, and pushes out no other run, until it has some."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._number, self._games = workspace, 0, 0
        self._journal: Journal | None = None
        self._last: Batch | None = None

    def add(self, series: Series, games: list[GameRecord]) -> None:
        self._journal = self._journal or self._begin()
        batch = Batch(run=self._number, first=self._games + 1, series=series, games=games)
        self._games += len(games)
        room = RUN_MB - (0 if any(game.forfeiter is not None for game in games) else FORFEITS_MB)
        if self._journal.add(msgspec.msgpack.encode(batch), room << 20):
            self._last = batch

    def ids(self, series: Series) -> list[str]:
        """Of the series that was just added; none if it was not kept."""
        return self._last.ids() if self._last and self._last.series is series else []

    def close(self) -> None:
        if self._journal:
            self._journal.close()

    def _begin(self) -> Journal:
        earlier = _runs(self._workspace)
        _path(self._workspace, 0).parent.mkdir(parents=True, exist_ok=True)
        for number in count(max(earlier, default=0) + 1):
            with suppress(FileExistsError):  # another command has just taken it
                _path(self._workspace, number).touch(exist_ok=False)
                self._number = number
                break
        paths = [_path(self._workspace, number) for number in earlier]
        journal.keep_only(paths, MOST_RUNS - 1, (MOST_MB - RUN_MB) << 20)
        return Journal(_path(self._workspace, self._number))


def is_id(wanted: str) -> bool:
    return bool(_ID.fullmatch(wanted)) and not Path(wanted).exists()


def load(workspace: Workspace, wanted: str) -> SavedGame:
    run, number = map(int, wanted[1:].split("."))
    for batch in _batches(workspace, run):
        if 0 <= number - batch.first < len(batch.games):
            return saved_games(batch.series, batch.games)[number - batch.first]
    raise ArenaError(
        f"There is no practice game {wanted}. The last {MOST_RUNS} runs are kept, within {MOST_MB} MB: "
        "`arena history --practice` lists their games."
    )


class Search(NamedTuple):
    game: str
    bot: str | None = None  # a label; without one, each run's first bot, or whichever lost
    against: str | None = None
    only: Only = None
    limit: int = 20


def history(workspace: Workspace, search: Search) -> list[Row]:
    """Newest first."""
    rows: list[Row] = []
    for run in _runs(workspace):
        if len(rows) < search.limit:
            rows += reversed(
                deque(_rows(_batches(workspace, run, search.game), search), search.limit - len(rows))
            )
    return rows


def sittings(workspace: Workspace, game: str, label: str | None) -> Iterator[tuple[Batch, int]]:
    """The series of the latest run that has that bot, each with its seat."""
    for run in _runs(workspace):
        found = False
        for batch in _batches(workspace, run, game):
            for seat in _seats(batch.series, label)[:1]:
                found = True
                yield batch, seat
        if found:
            return
    raise ArenaError(f"No practice games of {label or game} are kept. `arena match` plays some.")


def _rows(batches: Iterator[Batch], search: Search) -> Iterator[Row]:
    first_bot = None
    for batch in batches:
        names = batch.series.names
        first_bot = first_bot or names[0]
        seats = _seats(batch.series, search.bot or (None if search.only else first_bot))
        seats = seats or ([] if search.bot else [0])
        seats = [seat for seat in seats if 1 - seat in _seats(batch.series, search.against)]
        for game_id, game in zip(batch.ids(), batch.games, strict=True):
            for seat in [seat for seat in seats if fits(game, seat, search.only)][:1]:
                told = {"id": game_id, "version": None, "name": names[seat], "opponent": names[1 - seat]}
                yield told | row_of(game, seat)


def _seats(series: Series, label: str | None) -> list[int]:
    """A bare name also stands for its settings and versions, but an exact match comes first."""

    def nearness(seat: int) -> int:
        name = series.names[seat]
        plainer = [name, bot := split_setting(name)[0], bot.partition("@")[0]]
        return sum(label is None or name_key(one) == name_key(label) for one in plainer)

    return sorted(filter(nearness, (0, 1)), key=nearness, reverse=True)


def _batches(workspace: Workspace, run: int, game: str | None = None) -> Iterator[Batch]:
    with suppress(msgspec.DecodeError):  # another release's
        for entry in journal.entries(_path(workspace, run)):
            batch = msgspec.msgpack.decode(entry, type=Batch)
            if game not in (None, batch.series.conditions.game):
                return
            yield batch


def _runs(workspace: Workspace) -> list[int]:
    """Newest first."""
    stems = (path.stem for path in _path(workspace, 0).parent.glob("*.run"))
    return sorted((int(stem) for stem in stems if stem.isdecimal()), reverse=True)


def _path(workspace: Workspace, run: int) -> Path:
    return workspace.folder / "practice" / f"{run}.run"
