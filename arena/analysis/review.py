"""One game, explained: how the chances moved, and how much of that was dice and how much was choice."""

from pathlib import Path
from typing import NamedTuple

from arena.analysis.series import judge
from arena.analysis.words import mistake_size, points
from arena.games import Game, State
from arena.records.record import Decision
from arena.records.saved_game import Moment, SavedGame, moments

_TURNING_POINTS, _LEAST_TURN = 3, 0.05


class Landing(NamedTuple):
    """A throw, once it has landed."""

    moment: int  # its place in `moments`
    turn: int
    seat: int  # who threw
    luck: float  # for that seat


class Review(NamedTuple):
    saved: SavedGame
    game: Game  # as it was set up
    moments: list[Moment]
    chances: list[float]  # seat 0's, at each moment. They see what is hidden
    landings: list[Landing]  # so do these
    decisions: list[Decision]  # judged on what that seat could know
    strength: str  # of the judge

    def luck(self, seat: int) -> float:
        """In that seat's own throws."""
        return sum(landing.luck for landing in self.landings if landing.seat == seat)

    def errors(self, seat: int) -> float:
        return sum(decision.cost for decision in self.decisions if decision.seat == seat)

    def mistakes(self) -> list[Decision]:
        return [decision for decision in self.decisions if mistake_size(decision.cost)]

    def turning_points(self) -> list[Landing]:
        """The few throws that moved the chances most, in order."""
        largest = sorted(self.landings, key=lambda landing: -abs(landing.luck))[:_TURNING_POINTS]
        return sorted(landing for landing in largest if abs(landing.luck) >= _LEAST_TURN)

    def seen_before(self, decision: Decision) -> State:
        """The position, as the seat that decided saw it."""
        state = [moment.state for moment in self.moments if moment.turn < decision.turn][-1]
        return self.game.view(state, decision.seat)

    def verdict(self) -> str:
        """Why it ended as it did, quoting nothing that a bot wrote."""
        winner, names = self.saved.record.winner, self.saved.labels
        if winner is None or self.saved.record.forfeiter is not None:
            errors = " and ".join(f"{names[seat]} {points(self.errors(seat))}" for seat in (0, 1))
            return f"{self.saved.result()} Until the end, errors had cost {errors} of win chance."
        loser = 1 - winner
        dice, play = self.luck(winner) - self.luck(loser), self.errors(loser) - self.errors(winner)
        if play > dice:
            why = "by playing better" if dice >= 0 else "by playing better, against the dice"
        else:
            why = "by the dice, though it played worse" if play <= -0.05 else "mostly by the dice"
        return (
            f"{names[winner]} won {why}: luck {'gave' if dice >= 0 else 'cost'} it {points(abs(dice))} of "
            f"win chance, while errors cost it {points(self.errors(winner))} and {names[loser]} "
            f"{points(self.errors(loser))}."
        )


def review(saved: SavedGame, cache: Path | None) -> Review | None:
    """None if the game has no evaluator. `cache` is the workspace's."""
    game, steps = moments(saved)
    if (evaluator := game.evaluator(cache)) is None:
        return None
    path = [step.state for step in steps]
    thrown = [place for place, state in enumerate(path[:-1]) if game.is_throw(state)]
    # Not `swings`, which may allow for how these bots play: luck and errors must add up to the chances.
    chances, landings = evaluator.values(path), []
    for place, expected in zip(thrown, evaluator.means([path[place] for place in thrown]), strict=True):
        seat, luck = game.throw(path[place]).seat, chances[place + 1] - float(expected)
        landings.append(Landing(place + 1, steps[place + 1].turn, seat, -luck if seat else luck))
    return Review(
        saved=saved,
        game=game,
        moments=steps,
        chances=chances,
        landings=landings,
        decisions=judge(evaluator, path, saved.record.actions),
        strength=evaluator.strength,
    )
