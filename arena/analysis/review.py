"""Reviews one game: how the chances moved, and how much of that was luck and how much was play."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from arena.analysis.account import Account
from arena.analysis.evaluators import find_evaluator
from arena.analysis.judge import QUICK, Effort, EffortBudget, is_mistake, is_suspect, rolled_out, solved
from arena.analysis.series import estimate_costs
from arena.analysis.solver import Solver
from arena.games import Evaluator, Game, State
from arena.games.evaluator import result
from arena.records.record import Decision
from arena.records.saved_game import Moment, SavedGame, moments

_TURNING_POINTS, _LEAST_TURN = 3, 0.05
_LEAST_SHIFT = 0.1


class ThrowResult(NamedTuple):
    """One throw of a game, with its luck."""

    moment: int  # its index in the game's moments
    turn: int
    seat: int  # the seat that threw
    luck: float  # the change in that seat's chance


class Shift(NamedTuple):
    """A large change in the chances at a move, which no named mistake explains."""

    moment: int  # its index in the game's moments
    turn: int
    seat: int  # the seat that gained
    gain: float


class Review(NamedTuple):
    """A game's chances and judged decisions, from which every figure about the game is derived."""

    saved: SavedGame
    game: Game  # as it was set up
    moments: list[Moment]
    chances: list[float]  # seat 0's at each moment, given the whole state
    throws: list[ThrowResult]
    decisions: list[Decision]  # each judged on what its seat could see
    strength: str  # a sentence that says how well the evaluator plays
    is_measured: bool  # whether the evaluator's error is known

    @property
    def subject(self) -> int:
        """The seat from whose side the result is explained: the winner, or seat 0 in a draw."""
        return self.saved.record.winner or 0

    def luck(self, seat: int) -> float:
        """Return the luck of a seat's own throws."""
        return sum(throw.luck for throw in self.throws if throw.seat == seat)

    def errors(self, seat: int) -> float:
        """Return the cost of all of a seat's decisions, whether or not they are named as mistakes."""
        return sum(decision.cost for decision in self.decisions if decision.seat == seat)

    def forfeit(self) -> float:
        """Return the change in seat 0's chance that a forfeit made, which is 0 if there was none."""
        return result(self.saved.record.winner) - self.chances[-1]

    def unexplained(self) -> float:
        """Return the part of seat 0's result that its starting chance, luck and errors do not explain."""
        explained = self.luck(0) - self.luck(1) - self.errors(0) + self.errors(1)
        return self.chances[-1] - self.chances[0] - explained

    def mistakes(self) -> list[Decision]:
        return list(filter(is_mistake, self.decisions))

    def throws_as_shown(self) -> list[ThrowResult]:
        """Return the throws, joining those that are told together, such as both sides' dice in a fight.

        A throw that both seats share is given for the one that gained by it.
        """
        shown: list[ThrowResult] = []
        for throw in self.throws:
            if shown and shown[-1].moment == throw.moment - 1 and not self.moments[throw.moment - 1].events:
                throw = _joined(shown.pop(), throw)
            shown.append(throw)
        return shown

    def turning_points(self) -> list[ThrowResult]:
        """Return the few throws that moved the chances most, in the order of the game."""
        largest = sorted(self.throws_as_shown(), key=lambda throw: -abs(throw.luck))[:_TURNING_POINTS]
        return sorted(throw for throw in largest if abs(throw.luck) >= _LEAST_TURN)

    def shifts(self) -> list[Shift]:
        """Return the moves at which the chances changed by much more than any named mistake cost.

        There are none if the evaluator's error is unknown, as that error may account for them all.
        """
        if not self.is_measured:
            return []
        costs, shifts = {mistake.turn: mistake.cost for mistake in self.mistakes()}, []
        for place, moment in enumerate(self.moments):
            if (mover := moment.seat) is None:
                continue
            gain = self._chance(mover, place) - self._chance(mover, place - 1)
            if gain < 0:
                gain = min(gain + costs.get(moment.turn, 0), 0)
            if abs(gain) >= _LEAST_SHIFT:
                shifts.append(Shift(place, moment.turn, mover if gain > 0 else 1 - mover, abs(gain)))
        return shifts

    def seen_before(self, decision: Decision) -> State:
        """Return a decision's position, as its seat saw it."""
        return self.game.view(state_before(self.moments, decision.turn), decision.seat)

    def account(self) -> Account:
        """Split the result of the seat `subject` into its starting chance, luck and each side's errors.

        The parts are whole percentage points. Any remainder, rounding included, counts as unexplained.
        """
        own, rival = self.subject, 1 - self.subject
        named = [sum(one.cost for one in self.mistakes() if one.seat == seat) for seat in (0, 1)]
        figures = [
            self._chance(own, 0),
            self.luck(own) - self.luck(rival),
            -named[own],
            named[rival],
            (self.errors(rival) - named[rival]) - (self.errors(own) - named[own]),
            -self.forfeit() if own else self.forfeit(),
        ]
        rounded = [round(100 * figure) for figure in figures]
        total = 50 if self.saved.record.winner is None else 100
        return Account._make([*rounded, total - sum(rounded), total])

    def account_rows(self) -> list[tuple[str, str]]:
        return self.account().rows(self.saved.labels[self.subject], self.saved.labels[1 - self.subject])

    def verdict(self) -> str:
        """Say why the game ended as it did, quoting nothing that a bot wrote."""
        record, account, name = self.saved.record, self.account(), self.saved.labels[self.subject]
        if record.winner is None or record.forfeiter is not None:
            return f"{self.saved.result()} {account.in_words(name)}"
        return f"{name} won {account.cause(self._before_last_throw())}. {account.in_words('it')}"

    def _before_last_throw(self) -> int:
        """Return the winner's chance before the last throw, in percent, or 100 if that was not decisive."""
        if not self.throws:
            return 100
        last = self.throws_as_shown()[-1]
        after = self._chance(self.subject, last.moment)
        gain = last.luck if last.seat == self.subject else -last.luck
        return round(100 * (after - gain)) if after > 0.99 else 100

    def _chance(self, seat: int, moment: int) -> float:
        return 1 - self.chances[moment] if seat else self.chances[moment]


class Reviewer:
    """Reviews one game in two stages: it works out `chances` at once, and judges the moves in `review`."""

    def __init__(
        self, saved: SavedGame, game: Game, played: list[Moment], evaluator: Evaluator, effort: Effort
    ) -> None:
        self._saved, self._evaluator, self._effort = saved, evaluator, effort
        self.game, self.moments = game, played
        self._path, self._solver = [moment.state for moment in played], Solver(self.game, effort.states)
        self._exact = _solved_ending(self._solver, self._path)
        self.chances = _chances(evaluator, self._path, self._exact)

    def review(self) -> Review:
        return Review(
            saved=self._saved,
            game=self.game,
            moments=self.moments,
            chances=self.chances,
            throws=list(self._throws()),
            decisions=sorted(self._decisions(), key=lambda decision: decision.turn),
            strength=self._evaluator.strength,
            is_measured=self._evaluator.cost_error is not None,
        )

    def _throws(self) -> Iterator[ThrowResult]:
        for place, state in enumerate(self._path[:-1]):
            if self.game.is_throw(state):
                seat, luck = self.game.throw(state).seat, self.chances[place + 1] - self.chances[place]
                yield ThrowResult(place + 1, self.moments[place + 1].turn, seat, -luck if seat else luck)

    def _decisions(self) -> Iterator[Decision]:
        """Yield the judged decisions. The costliest come first, as the effort may run out."""
        path, budget = self._path, EffortBudget(self._effort)
        places = {moment.turn: at - 1 for at, moment in enumerate(self.moments) if moment.seat is not None}
        estimates = estimate_costs(self._evaluator, path, self._saved.record.actions)
        for decision in sorted(estimates, key=lambda one: -one.cost):
            place = places[decision.turn]
            if place in self._exact:
                yield solved(self.game, self._solver, path[place], decision) or decision
            elif is_suspect(decision):
                yield rolled_out(self._evaluator, path[place], decision, budget)
            else:
                yield decision


def begin_review(saved: SavedGame, cache: Path | None, effort: Effort = QUICK) -> Reviewer | None:
    """Work out a game's chances, or return None if it has no evaluator. `cache` is the evaluator's folder."""
    game, played = moments(saved)
    evaluator = find_evaluator(game, cache)
    return Reviewer(saved, game, played, evaluator, effort) if evaluator else None


def review(saved: SavedGame, cache: Path | None, effort: Effort = QUICK) -> Review | None:
    """Review a game, or return None if it has no evaluator. `cache` is the evaluator's folder."""
    reviewer = begin_review(saved, cache, effort)
    return reviewer.review() if reviewer else None


def state_before(played: list[Moment], turn: int) -> State:
    """Return the state in which a turn's decision was made."""
    return [moment.state for moment in played if moment.turn < turn][-1]


def _joined(first: ThrowResult, second: ThrowResult) -> ThrowResult:
    if first.seat == second.seat:
        return second._replace(luck=first.luck + second.luck)
    gainer = first if first.luck > second.luck else second
    return second._replace(seat=gainer.seat, luck=abs(first.luck - second.luck))


def _solved_ending(solver: Solver, path: list[State]) -> dict[int, float]:
    """Solve a game's states from its end backward, and return the values by index.

    Whatever can follow a state can follow the earlier ones too, so the first failure ends the search.
    """
    exact = {}
    for place in reversed(range(len(path))):
        if (value := solver.value(path[place])) is None:
            break
        exact[place] = value
    return exact


def _chances(evaluator: Evaluator, path: list[State], exact: dict[int, float]) -> list[float]:
    """Return seat 0's chance in each state, such that the change at a throw is that throw's luck."""
    game = evaluator.game
    # Exact values take over after a move, because at a throw the correction would be taken for luck.
    first_exact = min((at for at in exact if at == 0 or not game.is_throw(path[at - 1])), default=len(path))
    estimated = path[:first_exact]
    throws = list(filter(game.is_throw, estimated))
    means = iter(evaluator.means(throws) if throws else ())
    values = iter(evaluator.values([state for state in estimated if not game.is_throw(state)]))
    chances = [float(next(means if game.is_throw(state) else values)) for state in estimated]
    return chances + [exact[place] for place in range(first_exact, len(path))]
