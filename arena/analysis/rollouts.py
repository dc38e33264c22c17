"""Rollouts: playing on from a decision many times, to measure what each of its actions is worth."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from random import Random

from arena.games import Action, Evaluator, State
from arena.records.record import canonical

HORIZON = 16  # A trial stops after this many throws, and the evaluator judges where it stands.
_MOST_DECISIONS = 2000  # This stops a trial in a game that can go on for ever without a throw.


@dataclass
class _Trial:
    """One rollout: a game that is played on from the decision being examined."""

    state: State
    dice: tuple[Random, Random]  # by seat
    throws: list[State] = field(default_factory=list)  # the state before each throw
    outcomes: list[State] = field(default_factory=list)  # the state after each throw


class Rollouts:
    """Plays on from one decision, with the evaluator choosing both seats' actions from their own views.

    Trial n of every action has the same dice, and the same guess at what the mover cannot see. Each trial's
    luck is subtracted from its result, which narrows the spread and leaves the mean unchanged. The dice
    depend only on the position and `seed`, so the results repeat.
    """

    def __init__(self, evaluator: Evaluator, view: State, horizon: int = HORIZON, seed: int = 0) -> None:
        self._evaluator, self._game, self._view = evaluator.for_rollouts(), evaluator.game, view
        self._horizon, self._seed = horizon, canonical([view, seed])
        self._results: dict[bytes, list[float]] = {}  # by the first action
        self._choices: dict[bytes, Action] = {}  # by the mover's view
        self.steps = 0  # actions and throws evaluated so far, as a measure of effort

    def results(self, actions: Sequence[Action], trials: int) -> list[list[float]]:
        """Return, for each action, the mover's result less its luck in each of the first `trials` trials."""
        known = [self._results.setdefault(canonical(action), []) for action in actions]
        missing = [
            (results, self._begin(action, number))
            for action, results in zip(actions, known, strict=True)
            for number in range(len(results), trials)
        ]
        chances = self._finish([trial for _, trial in missing])
        for (results, _), chance in zip(missing, chances, strict=True):
            results.append(1 - chance if self._view["to_move"] else chance)
        return [results[:trials] for results in known]

    def guess(self, rng: Random) -> State:
        """Return a whole state that fits the mover's view."""
        return self._game.sample(self._view, rng)

    def choose(self, views: list[State], legal: list[list[Action]]) -> list[Action]:
        """Return the action that the evaluator prefers in each view."""
        choices = []
        for view, actions, chances in zip(views, legal, self._evaluator.action_values(views), strict=True):
            best = min if view["to_move"] else max
            choices.append(actions[best(range(len(actions)), key=chances.__getitem__)])
        return choices

    def _begin(self, action: Action, number: int) -> _Trial:
        hidden, first, second = (Random(b"%d %d %b" % (number, stream, self._seed)) for stream in range(3))
        return _Trial(self._game.apply(self.guess(hidden), action)[0], (first, second))

    def _finish(self, trials: list[_Trial]) -> list[float]:
        """Play trials side by side, so that the evaluator gets batches, for up to `_MOST_DECISIONS` each.

        Return seat 0's result in each, or its estimated chance if the game is unfinished, less its luck.
        """
        going = trials
        for _ in range(_MOST_DECISIONS):
            if not (going := [trial for trial in going if self._throw_until_decision(trial)]):
                break
            for trial, action in zip(going, self._actions([trial.state for trial in going]), strict=True):
                trial.state = self._game.apply(trial.state, action)[0]
        means = self._lookup(self._evaluator.means, [state for trial in trials for state in trial.throws])
        values = self._lookup(
            self._evaluator.values, [state for trial in trials for state in (trial.state, *trial.outcomes)]
        )
        return [
            values(trial.state) - sum(map(values, trial.outcomes)) + sum(map(means, trial.throws))
            for trial in trials
        ]

    def _throw_until_decision(self, trial: _Trial) -> bool:
        """Throw the dice that are due in a trial, and say whether the trial goes on."""
        game = self._game
        while game.is_throw(trial.state):
            if len(trial.throws) == self._horizon:
                return False
            seat, dice, faces = game.throw(trial.state)
            trial.throws.append(trial.state)
            trial.state = game.land(trial.state, sorted(trial.dice[seat].choices(faces, k=dice)))[0]
            trial.outcomes.append(trial.state)
        return not game.is_over(trial.state)

    def _actions(self, states: list[State]) -> list[Action]:
        """Return the action to play in each state, choosing only once for each distinct view."""
        keys, views, legal = [], {}, {}
        for state in states:
            view = self._game.view(state, state["to_move"])
            keys.append(key := canonical(view))
            if key in self._choices or key in views:
                continue
            actions = self._game.legal(state)
            self.steps += len(actions)
            if len(actions) == 1:
                self._choices[key] = actions[0]
            else:
                views[key], legal[key] = view, actions
        if views:
            choices = self.choose(list(views.values()), list(legal.values()))
            self._choices.update(zip(views, choices, strict=True))
        return [self._choices[key] for key in keys]

    def _lookup(
        self, evaluate: Callable[[list[State]], Sequence[float]], states: list[State]
    ) -> Callable[[State], float]:
        """Evaluate the distinct states in one batch, and return a function that looks their figures up."""
        distinct = {canonical(state): state for state in states}
        self.steps += len(distinct)
        figures = dict(zip(distinct, evaluate(list(distinct.values())) if distinct else (), strict=True))
        return lambda state: float(figures[canonical(state)])
