"""Where a bot loses its chances, over many games: its stored ones, or a fresh match."""

import heapq
import os
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from msgspec.structs import replace

from arena.analysis.review import Review, review
from arena.analysis.series import has_evaluator
from arena.analysis.words import mistake_size
from arena.authoring import kept, resolve
from arena.authoring.observations import Observations
from arena.authoring.practice import Practice
from arena.authoring.resolve import Contender
from arena.errors import ArenaError
from arena.games import find_game
from arena.records.analysis import Decision
from arena.records.record import Extras, Series, game_key
from arena.records.saved_game import SavedGame, write_game
from arena.results.reanalysis import recorded
from arena.stats.score import Score
from arena.store import bots, games
from arena.store.workspace import Workspace
from arena.support.progress import Advance
from arena.support.resources import house_bots

DEFAULT_GAMES = 200
WORST = 5
# By default no series begins after this. Each is at most as long as all before it, so the whole ends in time.
_SECONDS = 11
_LONGEST_SERIES = 25


class Lapse(NamedTuple):
    decision: Decision
    saved: SavedGame
    game: str | int = ""  # what `arena replay` takes: a game's id, or a file


class Sitting(NamedTuple):
    """A series to judge, and who sat where in it."""

    series: Series
    names: tuple[str, str]
    first_game: int | None  # if it is stored
    ids: Sequence[str] = ()  # if it is kept practice


@dataclass
class Findings:
    name: str
    rival: str | None  # of a fresh match
    practised: bool = False
    score: Score = field(default_factory=Score)
    luck: float = 0
    decisions: Counter[str] = field(default_factory=Counter)  # that had a choice, by kind
    mistakes: Counter[str] = field(default_factory=Counter)
    costs: dict[str, float] = field(default_factory=dict)
    worst: list[Lapse] = field(default_factory=list)  # from different games, the worst first
    observations: Observations = field(default_factory=Observations)

    @property
    def error_rate(self) -> float:
        """The mean cost of a decision that had more than one choice."""
        return sum(self.costs.values()) / max(self.decisions.total(), 1)

    def add(
        self, saved: SavedGame, seat: int, luck: float, decisions: list[Decision], game: str = ""
    ) -> None:
        self.score += Score.of([saved.record.winner], seat)
        self.luck += -luck if seat else luck
        self.observations.add(saved.names, saved.record.seen_by((seat,)))
        for decision in decisions:
            self.decisions[decision.kind] += 1
            self.mistakes[decision.kind] += bool(mistake_size(decision.cost))
            self.costs[decision.kind] = self.costs.get(decision.kind, 0) + decision.cost
        if (worst := max(decisions, key=lambda decision: decision.cost, default=None)) and worst.cost:
            lapses = [*self.worst, Lapse(worst, saved, game)]
            self.worst = heapq.nlargest(WORST, lapses, key=lambda lapse: lapse.decision.cost)


def review_game(workspace: Workspace, saved: SavedGame) -> Review:
    if (found := review(saved, workspace.cache)) is None:
        raise _no_evaluator(saved.conditions.game)
    return found


def review_bot(
    workspace: Workspace,
    practice: Practice,
    wanted: str,
    against: str | None,
    most: int | None,
    advance: Advance,
    practised: bool = False,
) -> Findings:
    """With no `most`, it takes the usual number of games, or as many as there is time for."""
    game, deadline = practice.conditions.game, time.monotonic() + (_SECONDS if most is None else float("inf"))
    if not has_evaluator(practice.conditions.load_game()):
        raise _no_evaluator(game)
    bot, rival = resolve.find(workspace, game, wanted), None
    stored = []
    if practised:
        stored = _practised(workspace, game, bot, most or DEFAULT_GAMES)
    elif (bot.stored or bot.house) and not against:
        stored = _stored(workspace, game, bot, most or DEFAULT_GAMES)
    if not stored:
        house = house_bots(find_game(game))
        usual = next(name for name in ("expert", "greedy", "random") if name in house)
        bot, rival = resolve.ready(workspace, practice.pool, game, [wanted, against or usual])
    sittings = iter(stored) if rival is None else _fresh(practice, bot, rival, most or DEFAULT_GAMES)
    begun: dict[int, Sitting] = {}

    def in_time() -> Iterator[Series]:
        for sitting in sittings:
            if sitting.series.number > 1 and time.monotonic() > deadline:
                return
            begun[sitting.series.number] = sitting
            yield sitting.series

    findings = Findings(bot.label, rival.label if rival else None, practised=practised)
    for series, record in practice.in_order(in_time(), [bot, rival or bot]):
        _, names, first_game, ids = begun.pop(series.number)
        if (analysis := record.analysis) is None:
            raise _no_evaluator(game)
        for place, played in enumerate(record.games):
            number = None if first_game is None else first_game + place
            saved = SavedGame(
                series.conditions, names, game_key(series.key, place), played, number, series.opening
            )
            seat, luck = series.extras.judge[0], analysis.fortunes[place].luck
            findings.add(saved, seat, luck, analysis.decisions[place], ids[place] if ids else "")
        advance(series.games)
    findings.worst = [_located(workspace, bot, lapse, place) for place, lapse in enumerate(findings.worst, 1)]
    return findings


def _no_evaluator(game: str) -> ArenaError:
    return ArenaError(f"{game} has no evaluator to judge these moves with. `arena replay` shows a game.")


def _stored(workspace: Workspace, game: str, bot: Contender, most: int) -> list[Sitting]:
    """The newest, with a few from each series so that many opponents are in them."""
    sittings: list[Sitting] = []
    with workspace.db.reading() as sql:
        versions = {version.id: version for version in bots.every_version(sql, game)}
        digest = bot.as_submission().bundle.digest
        own = [v.id for v in versions.values() if v.digest == digest and v.name == bot.submission.name]
        found = []
        for stored in games.find_series(sql, version_ids=own, newest_first=True):
            found.append(stored)
            if len(found) * _LONGEST_SERIES >= most and sum(one.played for one in found) >= most:
                break
        for number, stored in enumerate(found):
            later = sum(one.played for one in found[number + 1 :])
            length = min(stored.played, most, max(-(-most // (len(found) - number)), most - later))
            extras = Extras(judge=(0 if stored.versions[0] in own else 1,))
            first, second = (versions[version].name for version in stored.versions)
            sittings.append(
                Sitting(recorded(sql, stored, number, extras, length), (first, second), stored.first_game)
            )
            most -= length
    return sittings


def _practised(workspace: Workspace, game: str, bot: Contender, most: int) -> list[Sitting]:
    """From the latest run that it was in, and at most half of them from one seat."""
    sittings: list[Sitting] = []
    left = [-(-most // 2)] * 2
    for batch, seat in kept.sittings(workspace, game, bot.label):
        if games := batch.games[: min(left[seat], most)]:
            left[seat], most = left[seat] - len(games), most - len(games)
            order = replace(batch.series, number=len(sittings), bundles=(), games=len(games), recorded=games)
            sittings.append(
                Sitting(replace(order, extras=Extras(judge=(seat,))), order.names, None, batch.ids())
            )
    return sittings


def _fresh(practice: Practice, bot: Contender, rival: Contender, most: int) -> Iterator[Sitting]:
    """The seats take turns, each series with its own dice. They start short, in case the bot is slow."""
    for number in count():
        seat, length = number % 2, min(2 ** (number // 2), _LONGEST_SERIES, most)
        if not length:
            return
        first, second = (rival, bot) if seat else (bot, rival)
        series = practice.series(number, (first, second), deal=number, games=length)
        yield Sitting(
            replace(series, extras=replace(series.extras, judge=(seat,))), (first.label, second.label), None
        )
        most -= length


def _located(workspace: Workspace, bot: Contender, lapse: Lapse, place: int) -> Lapse:
    """A game that has no id is kept in a file, until that bot's next review."""
    if lapse.game:
        return lapse
    if lapse.saved.id is not None:
        return lapse._replace(game=lapse.saved.id)
    path = workspace.folder / "reviews" / f"{bot.submission.name}-{lapse.saved.conditions.game}-{place}.json"
    write_game(lapse.saved, path)
    return lapse._replace(game=os.path.relpath(path) if path.is_relative_to(os.getcwd()) else str(path))
