"""Reviews a bot over many games: its rated ones, its practice games, or a new match."""

import heapq
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, count
from math import inf
from pathlib import Path
from typing import NamedTuple, TypeVar

from arena.analysis.evaluators import find_evaluator, has_evaluator
from arena.analysis.judge import THOROUGH, EffortBudget, is_mistake, is_suspect, settled
from arena.analysis.review import Review, review, state_before
from arena.bots.house import house_bots
from arena.errors import ArenaError
from arena.games import find_game
from arena.play import lookup
from arena.play.lookup import Bot
from arena.play.observations import Observations
from arena.play.session import Deal, Session
from arena.records.played import GameId, Side
from arena.records.record import Conditions, Decision
from arena.records.saved_game import SavedGame, moments
from arena.reports import history
from arena.stats.score import Score
from arena.store.workspace import Workspace
from arena.support.progress import Advance

T = TypeVar("T")
DEFAULT_GAMES = 200
WORST = 5
_SUSPECTS = 30  # At most this many suspected mistakes are judged closely, to find the worst.
# A bot counts as nearly as strong as the evaluator if its error rate is under `_WEAK_RATE`, and a closer look
# confirms less than `_MUST_HOLD` of the estimated cost of its suspected mistakes.
_MUST_HOLD, _WEAK_RATE = 2 / 3, 0.01
# So does a bot whose errors cost less than `_LEAST_ERRORS` a game and `_LEAST_RATE` a decision.
_LEAST_ERRORS, _LEAST_RATE = 0.05, 0.001
# By default no series begins after `_PLAY_SECONDS`, and no rollout after `_ALL_SECONDS`. A series is at most
# as long as all before it, so a review ends within half a minute.
_PLAY_SECONDS, _ALL_SECONDS = 7, 23
_LONGEST_SERIES = 25


class Mistake(NamedTuple):
    """A costly decision, with the game in which it was made."""

    decision: Decision
    saved: SavedGame
    game: GameId


@dataclass
class Findings:
    """What a review found over a bot's games."""

    name: str
    source: str  # where the games came from, such as "against expert"
    score: Score = field(default_factory=Score)
    decisions: Counter[str] = field(default_factory=Counter)  # how many had a choice, by kind
    mistakes: Counter[str] = field(default_factory=Counter)
    costs: dict[str, float] = field(default_factory=dict)
    suspects: list[Mistake] = field(default_factory=list)  # by estimated cost, at most one from each game
    worst: list[Mistake] = field(default_factory=list)  # the suspects that are mistakes, the worst first
    near_judge: bool = False  # whether the bot plays too well for its error rate to mean much
    strength: str = ""  # a sentence that says how well the evaluator plays
    observations: Observations = field(default_factory=Observations)

    @property
    def error_rate(self) -> float:
        """The estimated chance of winning, from 0 to 1, that the bot loses per decision with a choice."""
        return sum(self.costs.values()) / max(self.decisions.total(), 1)

    def error_rate_of(self, kind: str) -> float:
        """Return the error rate of one kind of decision."""
        return self.costs[kind] / self.decisions[kind]

    def add(self, side: Side) -> None:
        """Add an analysed series' score, decisions and suspected mistakes to the findings.

        Until `settle` is called, `worst` has only the mistakes that the evaluator's first estimate is sure
        of.
        """
        played = side.played
        if (analysis := played.record.analysis) is None:
            raise _no_evaluator(played.series.conditions.game)
        self.score += side.score
        self.observations.add(played, seats=(side.seat,))
        for decision in chain(*analysis.decisions):
            self.decisions[decision.kind] += 1
            self.mistakes[decision.kind] += is_mistake(decision)
            self.costs[decision.kind] = self.costs.get(decision.kind, 0) + decision.cost
        for place, (game_id, decisions) in enumerate(zip(played.ids, analysis.decisions, strict=False)):
            worst = max(decisions, key=lambda decision: decision.cost, default=None)
            if worst and is_suspect(worst):
                self.suspects.append(Mistake(worst, played.game(place), game_id))
        self.suspects = heapq.nlargest(_SUSPECTS, self.suspects, key=_cost)
        self.worst = [suspect for suspect in self.suspects if is_mistake(suspect.decision)][:WORST]

    def settle(self, budget: EffortBudget, cache: Path | None) -> None:
        """Judge the suspected mistakes again more closely, the most costly first, to fill `worst`.

        This stops when the worst are known or the budget is spent.
        """
        estimated = held = 0.0
        self.worst = []
        for suspect in self.suspects:
            if len(self.worst) == WORST and _cost(suspect) <= _cost(self.worst[-1]):
                break
            if budget.is_spent if budget.effort.steps else not is_mistake(suspect.decision):
                break
            game, played = moments(suspect.saved)
            if (evaluator := find_evaluator(game, cache)) is None:
                raise _no_evaluator(game.name)
            decision = settled(
                evaluator, state_before(played, suspect.decision.turn), suspect.decision, budget
            )
            if decision.error is None:  # the budget ran out
                break
            self.strength = evaluator.strength
            estimated, held = estimated + _cost(suspect), held + decision.cost
            self.mistakes[decision.kind] += is_mistake(decision) - is_mistake(suspect.decision)
            if is_mistake(decision):
                self.worst = heapq.nlargest(
                    WORST, [*self.worst, suspect._replace(decision=decision)], key=_cost
                )
        # A game that a forfeit cut short left little room for errors, so it is no sign of strength.
        finished = self.score.games - sum(lost.games for lost in self.observations.forfeits.values())
        agrees = sum(self.costs.values()) < _LEAST_ERRORS * finished and self.error_rate < _LEAST_RATE
        refutes = held < _MUST_HOLD * estimated and self.error_rate < _WEAK_RATE
        self.near_judge = bool(self.decisions and finished) and (agrees or refutes)


def _cost(mistake: Mistake) -> float:
    return mistake.decision.cost


def review_game(workspace: Workspace, saved: SavedGame) -> Review:
    if (found := review(saved, workspace.cache, THOROUGH)) is None:
        raise _no_evaluator(saved.conditions.game)
    return found


def review_bot(
    workspace: Workspace,
    session: Session,
    wanted: str,
    against: str | None,
    most: int | None,
    advance: Advance,
    practised: bool,
    rules_given: bool,
) -> Findings:
    """Find a bot's mistakes in `most` games or, if that is None, in up to 200 as time allows.

    Earlier games are judged only if they have the session's rules or, without `rules_given`, the newest's.
    """
    game, began = session.conditions.game, time.monotonic() if most is None else inf
    deadline = began + _PLAY_SECONDS
    if not has_evaluator(session.conditions.load_game(), workspace.folder):
        raise _no_evaluator(game)
    bot, most = lookup.find(workspace, game, wanted), most or DEFAULT_GAMES
    earlier_games = _practice_games if practised else _stored_games
    asked = session.conditions if rules_given else None
    with session.kept(workspace) as session:
        if earlier := [] if against else earlier_games(workspace, game, bot, most, asked):
            name = earlier[0].bot.name if practised else bot.label
            findings = Findings(name, _source(earlier[0], bot, practised))
            sides = session.analyse(_until(deadline, earlier))
        else:
            house = house_bots(find_game(game))
            usual = next(name for name in ("expert", "greedy", "random") if name in house)
            bot, rival = lookup.ready(workspace, session.pool, game, [wanted, against or usual])
            findings = Findings(bot.label, f"against {rival.label}")
            sides = chain.from_iterable(session.play(_until(deadline, _new_match(bot, rival, most))))
        for side in sides:
            findings.add(side)
            advance(side.score.games)
    findings.settle(EffortBudget(THOROUGH, began + _ALL_SECONDS), workspace.cache)
    return findings


def _no_evaluator(game: str) -> ArenaError:
    return ArenaError(f"{game} has no evaluator to judge these moves with.", "learn")


def _until(deadline: float, series: Iterable[T]) -> Iterator[T]:
    """Yield from `series` until the monotonic clock passes `deadline`, but at least one for each seat."""
    for number, one in enumerate(series):
        if number > 1 and time.monotonic() > deadline:
            return
        yield one


def _practice_games(
    workspace: Workspace, game: str, bot: Bot, most: int, asked: Conditions | None
) -> list[Side]:
    # The longest series come first, because a comparison's single games only repeat parts of them.
    sides = sorted(history.last_practice(workspace, game, bot.seated()), key=_length, reverse=True)
    if sample := _sample(_under_one_set_of_rules(sides, asked), most):
        return sample
    if sides:
        played_with = sides[0].played.series.conditions.label
        raise ArenaError(f"The latest practice games of {bot.label} have other rules ({played_with}).")
    raise ArenaError(f"No practice games of {bot.label} are kept. `arena match` plays some.")


def _stored_games(
    workspace: Workspace, game: str, bot: Bot, most: int, asked: Conditions | None
) -> list[Side]:
    if not (bot.stored or bot.house):
        return []
    identity = bot.submission.name, bot.as_submission().bundle.digest
    own = [one for one in history.every_version(workspace, game) if (one.name, one.digest) == identity]
    with workspace.db.reading() as sql:
        sides = (side for side, *_ in history.rated(sql, own, with_logs=True))
        return _sample(_under_one_set_of_rules(sides, asked), most)


def _under_one_set_of_rules(sides: Iterable[Side], asked: Conditions | None) -> Iterator[Side]:
    """Yield the series that have the rules of `asked` or, if that is None, those of the first series."""
    rules = asked.rules if asked else None
    for side in sides:
        rules = rules or side.played.series.conditions.rules
        if side.played.series.conditions.rules == rules:
            yield side


def _source(side: Side, bot: Bot, practised: bool) -> str:
    """Say where a bot's earlier games came from, and how they differ from a new match with the defaults."""
    remarks = side.played.series.conditions.differences()
    if practised and side.bot.digest != bot.submission.bundle.digest:
        remarks.append("before its files changed")
    source = "of practice" if practised else "from the store"
    return f"{source} ({', '.join(remarks)})" if remarks else source


def _sample(sides: Iterable[Side], most: int) -> list[Side]:
    """Pick up to `most` games, a few from each of the first series, for both seats and many rivals.

    A series is passed over if an earlier one had the same bots, seats and dice.
    """
    found: dict[object, Side] = {}
    series, games = Counter[int](), Counter[int]()  # by seat

    def has_enough(seat: int) -> bool:
        return min(series[seat] * _LONGEST_SERIES, games[seat]) >= most / 2

    for side in sides:
        played = side.played
        deal = played.series.key, played.series.names, played.versions, side.seat
        if not (has_enough(side.seat) or deal in found):
            found[deal] = side
            series[side.seat] += 1
            games[side.seat] += _length(side)
        if has_enough(0) and has_enough(1):
            break
    sample = []
    for place, side in enumerate(sorted(found.values(), key=_length)):
        if length := min(_length(side), -(-most // (len(found) - place))):
            sample.append(side._replace(played=side.played.first(length)))
            most -= length
    return sample


def _length(side: Side) -> int:
    return sum(game.played for game in side.played.record.games)


def _new_match(bot: Bot, rival: Bot, most: int) -> Iterator[Deal]:
    """Yield deals of `most` games in all, in alternate seats and each with its own dice.

    The first series are short, in case the bot is slow.
    """
    for number in count():
        if not (length := min(2 ** (number // 2), _LONGEST_SERIES, most)):
            return
        yield Deal(bot, rival, number, length, seats=(number % 2,), judged=True)
        most -= length
