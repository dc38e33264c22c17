"""The house bots `greedy` and `expert` of a game that brings none. They differ only in their parameters.

Each action is tried in short continuations, called trials, and the worse half of the actions is dropped until
one is left (sequential halving). A trial is scored by a logistic regression that is fitted to random games.
Effort is counted in steps, which are actions and throws, so that seeded games repeat. The clock cuts a search
short only where the bot would otherwise run out of time.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import cycle, repeat
from math import ceil, log2, tanh
from operator import mul
from random import Random
from statistics import fmean
from time import process_time

from arena.games.evaluator import result
from arena.sdk import Action, Game, State, Turn, run, state_key, state_numbers

FITTING_STEPS, MOST_GAMES = 16_000, 400  # of random play, once in each process
POSITIONS_PER_GAME, MOST_NUMBERS, PASSES = 12, 64, 4  # of the regression
LAMBDA, LASSO = 0.5, 0.05  # Both keep the regression from fitting the luck of its few games.
LONGEST_TRIAL = 100  # steps
# Multiples of these irrational numbers spread the trials' dice more evenly than random draws would.
STRIDES = [prime**0.5 for prime in (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59, 61)]

Played = tuple[list[dict[str, float]], float]  # the numbers of some positions, last first, and the result


def random_games(game: Game, deadline: float) -> Iterator[Played]:
    rng, steps = Random(0), 0
    for _ in range(MOST_GAMES):
        rules = game.setup(rng.randrange)
        path = [rules.start()]
        while not rules.is_over(state := rules.roll(path[-1], rng)):
            if (steps := steps + 2) > FITTING_STEPS or process_time() > deadline:
                return
            path.append(rules.apply(state, rng.choice(rules.legal(state)))[0])
        going = [one for one in reversed(path) if not rules.is_over(one)]
        chosen = going[:: ceil(len(going) / POSITIONS_PER_GAME) or 1]
        yield list(map(state_numbers, chosen)), result(rules.winner(state))


class Regression:
    """Estimates seat 0's chance of winning from a weighted sum of the numbers in a state, by TD(lambda)."""

    def __init__(self, games: list[Played]) -> None:
        positions = [numbers for path, _ in games for numbers in path]
        common = Counter(name for numbers in positions for name, value in numbers.items() if value)
        scales = {}  # the mean and standard deviation of each number that is common, and varies
        for name, count in common.most_common(MOST_NUMBERS):
            column = [numbers.get(name, 0) for numbers in positions]
            mean = fmean(column)
            if count > len(positions) / 50 and min(column) < max(column):
                scales[name] = mean, fmean([(value - mean) ** 2 for value in column]) ** 0.5

        def scaled(numbers: dict[str, float]) -> list[float]:
            return [(numbers.get(name, 0) - mean) / spread for name, (mean, spread) in scales.items()]

        weights, lessons = [0.0] * len(scales), [(list(map(scaled, path)), won) for path, won in games]
        for done, (rows, target) in enumerate(lessons * PASSES):
            rate = 0.1 / (len(scales) ** 0.5 + 4) * (1 - done / len(games) / PASSES)
            for row in rows:
                error = target - sigmoid(sum(map(mul, weights, row)))
                weights = [weight + rate * error * value for weight, value in zip(weights, row, strict=True)]
                target -= (1 - LAMBDA) * error
            weights = [weight - max(-rate * LASSO, min(rate * LASSO, weight)) for weight in weights]
        self._slopes = {name: weight / scales[name][1] for name, weight in zip(scales, weights, strict=True)}
        self._intercept = -sum(slope * scales[name][0] for name, slope in self._slopes.items())

    def chance(self, state: State) -> float:
        numbers = map(state_numbers(state).get, self._slopes, repeat(0))
        return sigmoid(self._intercept + sum(map(mul, numbers, self._slopes.values())))


def sigmoid(log_odds: float) -> float:
    return 0.5 + 0.5 * tanh(log_odds / 2)


class Search:
    """The search for one move. Trial n of every action has the same dice, and the same hidden state."""

    def __init__(self, turn: Turn, regression: Regression) -> None:
        self._turn, self._game, self._regression = turn, turn.game, regression
        self._axes = [(turn.rng.random(), stride) for stride in STRIDES]
        self._steps, self._most_steps = 0, turn.params["steps"]
        self._replies = turn.params["replies"]

    def best_action(self, deadline: float) -> Action:
        turn, number = self._turn, 0
        left = turn.rng.sample(range(len(turn.legal)), len(turn.legal))
        totals, rounds = [0.0] * len(left), ceil(log2(len(left)))
        for finished in range(1, rounds + 1):
            while self._steps < self._most_steps * finished / rounds:
                state, number = self._game.sample(turn.state, turn.rng), number + 1
                for tried, index in enumerate(left):
                    # If the steps run out before each action has had a trial, the rest are never tried.
                    is_spent = number == 1 and tried > 1 and self._steps > self._most_steps
                    if is_spent or process_time() > deadline:
                        return turn.legal[max(left[:tried] or left, key=totals.__getitem__)]
                    totals[index] += self._trial(state, turn.legal[index], number)
            left = sorted(left, key=totals.__getitem__, reverse=True)[: ceil(len(left) / 2)]
        return turn.legal[left[0]]

    def _trial(self, state: State, action: Action, number: int) -> float:
        """Return this seat's chance after an action, the rest of its turn, and the other seat's turn.

        A search that weighs no replies stops as soon as the action's own dice have landed.
        """
        game, seat = self._game, self._turn.seat
        *dice, choices = (self._draws(number, stream) for stream in range(3))
        state, mover, changes = game.apply(state, action)[0], seat, 0
        for _ in range(LONGEST_TRIAL):
            self._steps += 1
            if game.is_over(state):
                break
            throw = game.throw(state) if state["to_move"] is None else None
            actor = throw.seat if throw else state["to_move"]
            changes, mover = changes + (actor != mover), actor
            if changes == 2 or (not self._replies and (changes or not throw)):
                break
            if throw:
                faces = [throw.faces[int(next(dice[actor]) * len(throw.faces))] for _ in range(throw.dice)]
                state = game.land(state, sorted(faces))[0]
            else:
                state = self._reply(state, next(choices))
        return self._chance(state, seat)

    def _reply(self, state: State, draw: float) -> State:
        """Return the state after the best of a few actions, which are spread evenly over the legal ones."""
        legal = self._game.legal(state)
        count = min(len(legal), self._replies)
        actions = [legal[int((draw + place / count) % 1 * len(legal))] for place in range(count)]
        afters = [self._game.apply(state, action)[0] for action in actions]
        if count == 1:
            return afters[0]
        self._steps += 2 * (count - 1)
        return max(afters, key=lambda after: self._chance(after, state["to_move"]))

    def _chance(self, state: State, seat: int) -> float:
        game = self._game
        chance = result(game.winner(state)) if game.is_over(state) else self._regression.chance(state)
        return 1 - chance if seat else chance

    def _draws(self, number: int, stream: int) -> Iterator[float]:
        """Yield one of a trial's three streams of numbers from 0 to 1."""
        for used, (offset, stride) in enumerate(cycle(self._axes[stream::3])):
            yield (offset + number * stride * (1 + used // 6 * STRIDES[-1])) % 1


regressions: dict[object, Regression] = {}  # by the game and its options


def decide(turn: Turn) -> Action:
    if len(turn.legal) == 1:
        return turn.legal[0]
    game, began = turn.game, process_time()
    if (key := (type(game), state_key(game.options))) not in regressions:
        games = random_games(type(game)(game.options), began + turn.bank_ms / 1000 / 2)
        regressions[key] = Regression(list(games))
    return Search(turn, regressions[key]).best_action(began + (turn.move_ms + turn.bank_ms) / 1000 / 2)


if __name__ == "__main__":
    run(decide)
