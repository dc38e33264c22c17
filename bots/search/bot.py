"""The house bots `greedy` and `expert` of a game that brings none. They differ only in their `steps`.

Each action is tried in short random continuations, and the worse half of the actions is dropped until one is
left (sequential halving). A continuation is scored by a logistic regression that is fitted to random games.
Effort is counted in steps, which are actions and throws, so that seeded games repeat. The clock cuts a search
short only where the bot would otherwise run out of time.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import cycle
from math import ceil, log2, tanh
from random import Random
from statistics import fmean
from time import monotonic

from arena.sdk import Action, Game, State, Turn, run, state_key, state_numbers

FITTING_STEPS = 30_000  # of random play, once in each process
POSITIONS_PER_GAME, MOST_NUMBERS, PASSES = 8, 64, 4  # of the regression
LONGEST_TRIAL = 100  # steps
# Multiples of these irrational numbers spread the trials' dice more evenly than random draws would.
STRIDES = [prime**0.5 for prime in (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59, 61)]


def result(game: Game, state: State) -> float:
    """Return seat 0's result in a finished game."""
    winner = game.winner(state)
    return 0.5 if winner is None else 1 - winner


def random_positions(game: Game, deadline: float) -> list[tuple[dict[str, float], float]]:
    """Play random games, and return the numbers of some of their decisions, each with its game's result."""
    rng, steps, positions = Random(0), 0, []
    while steps < FITTING_STEPS:
        rules, path = game.setup(rng.randrange), []
        state = rules.roll(rules.start(), rng)
        while not rules.is_over(state):
            if monotonic() > deadline:
                return positions
            path.append(state)
            state = rules.roll(rules.apply(state, rng.choice(rules.legal(state)))[0], rng)
        steps += 2 * len(path) + 1  # about one throw for each action
        chosen = rng.sample(path, min(len(path), POSITIONS_PER_GAME))
        positions += [(state_numbers(one), result(rules, state)) for one in chosen]
    return positions


class Regression:
    """Estimates seat 0's chance of winning from a weighted sum of the numbers in a state."""

    def __init__(self, positions: list[tuple[dict[str, float], float]]) -> None:
        positions = Random(0).sample(positions, min(len(positions), 1500))
        common = Counter(name for numbers, _ in positions for name, value in numbers.items() if value)
        scales = {}  # the mean and standard deviation of each number that varies
        for name, _ in common.most_common(MOST_NUMBERS):
            column = [numbers.get(name, 0) for numbers, _ in positions]
            mean = fmean(column)
            if min(column) < max(column):
                scales[name] = mean, fmean([(value - mean) ** 2 for value in column]) ** 0.5
        rows = [
            ([(numbers.get(name, 0) - mean) / spread for name, (mean, spread) in scales.items()], won)
            for numbers, won in positions
        ]
        weights = [0.0] * len(scales)
        for done, (row, won) in enumerate(rows * PASSES):
            rate = 0.2 / (len(scales) + 4) * (1 - done / len(rows) / PASSES)
            step = rate * (won - sigmoid(sum(map(float.__mul__, weights, row))))
            weights = [weight + step * value for weight, value in zip(weights, row, strict=True)]
        self._terms = [
            (name, mean, weight / spread)
            for (name, (mean, spread)), weight in zip(scales.items(), weights, strict=True)
        ]

    def chance(self, state: State) -> float:
        numbers = state_numbers(state)
        return sigmoid(sum((numbers.get(name, 0) - mean) * weight for name, mean, weight in self._terms))


def sigmoid(log_odds: float) -> float:
    return 0.5 + 0.5 * tanh(log_odds / 2)


class Search:
    """The search for one move. Trial n of every action has the same dice, and the same hidden state."""

    def __init__(self, turn: Turn, regression: Regression, deadline: float) -> None:
        self._turn, self._regression, self._deadline = turn, regression, deadline
        self._axes = [(turn.rng.random(), stride) for stride in STRIDES]
        self._steps = 0

    def best_action(self, steps: int) -> Action:
        turn, number = self._turn, 0
        left = turn.rng.sample(range(len(turn.legal)), len(turn.legal))
        totals, rounds = [0.0] * len(left), ceil(log2(len(left)))
        for finished in range(1, rounds + 1):
            while self._steps < steps * finished / rounds:
                state, number = turn.game.sample(turn.state, turn.rng), number + 1
                for tried, index in enumerate(left):
                    if monotonic() > self._deadline:
                        return turn.legal[max(left[:tried] or left, key=totals.__getitem__)]
                    totals[index] += self._trial(state, turn.legal[index], number)
            left = sorted(left, key=totals.__getitem__, reverse=True)[: ceil(len(left) / 2)]
        return turn.legal[left[0]]

    def _trial(self, state: State, action: Action, number: int) -> float:
        """Return this seat's chance after an action and some random play.

        Play stops just after a throw, once the other seat has had a turn and this one has had another.
        """
        game, seat = self._turn.game, self._turn.seat
        dice = {seat: self._draws(number, 0), 1 - seat: self._draws(number, 1)}
        choices = self._draws(number, 2)
        state, mover, changes, just_thrown = game.apply(state, action)[0], seat, 0, False
        for _ in range(LONGEST_TRIAL):
            self._steps += 1
            if game.is_over(state):
                break
            if state["to_move"] is None:
                thrower, count, faces = game.throw(state)
                thrown = sorted(faces[int(next(dice[thrower]) * len(faces))] for _ in range(count))
                state, just_thrown = game.land(state, thrown)[0], True
                changes, mover = changes + (thrower != mover), thrower
                continue
            changes, mover = changes + (state["to_move"] != mover), state["to_move"]
            if changes >= 2 and just_thrown:
                break
            legal = game.legal(state)
            state, just_thrown = game.apply(state, legal[int(next(choices) * len(legal))])[0], False
        chance = result(game, state) if game.is_over(state) else self._regression.chance(state)
        return 1 - chance if seat else chance

    def _draws(self, number: int, stream: int) -> Iterator[float]:
        """Yield one of a trial's three streams of numbers from 0 to 1."""
        for used, (offset, stride) in enumerate(cycle(self._axes[stream::3])):
            yield (offset + number * stride * (1 + used // 6 * STRIDES[-1])) % 1


regressions: dict[object, Regression] = {}  # by the game and its options


def decide(turn: Turn) -> Action:
    if len(turn.legal) == 1:
        return turn.legal[0]
    game, began = turn.game, monotonic()
    if (key := (type(game), state_key(game.options))) not in regressions:
        positions = random_positions(type(game)(game.options), began + turn.bank_ms / 1000 / 3)
        regressions[key] = Regression(positions)
    deadline = began + (turn.move_ms + turn.bank_ms) / 1000 / 2
    return Search(turn, regressions[key], deadline).best_action(turn.params["steps"])


if __name__ == "__main__":
    run(decide)
