"""Learns an evaluator for a game by self-play, measures it on fresh dice, and keeps it if it helps.

A model has up to two networks: the *judge* measures luck, and the *player* ranks moves.
"""

import pickle
import runpy
import time
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from itertools import islice
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np

from arena.analysis.evaluators import evaluator_from, has_own_evaluator, learned_model, model_name
from arena.analysis.series import game_luck
from arena.bots.house import SEARCH, house_bots
from arena.errors import ArenaError
from arena.games import Action, Game, State
from arena.games.evaluator import result
from arena.learning.any_game import Policy, SelfPlay
from arena.learning.model import Inputs, Model
from arena.learning.network import Network
from arena.learning.training import Ply, Schedule, train
from arena.sdk import Turn
from arena.stats.luck import Sums, less_luck
from arena.store.workspace import Workspace
from arena.support.files import write_whole
from arena.support.resources import LEARNED, PACKAGE, shipped_folder

_LAYERS = (64, 64, 32)
_QUICK_SEARCH = {"steps": 12, "replies": 0}  # the parameters of the search that stands in for `greedy`
_SAMPLE = 4000  # the number of positions from which the network's inputs are chosen
_TRAINING = 0.85  # This share of the time goes to training, and the rest to the test games.
_JUDGING = 0.3  # If a game hides nothing, this share of the rounds trains the judge, and the rest the player.
_FEWEST_TEST_GAMES, _MOST_TEST_GAMES = 30, 2000
_SLIPS = 0.1  # In a test game, this share of one seat's actions is random.
_LEAST_GAIN = 1.1  # A smaller gain in the saving does not pay for an evaluator's time.

Played = tuple[Game, list[State]]  # a game's rules after `setup`, and each of its states


class Learned(NamedTuple):
    """The outcome of learning an evaluator.

    Its *saving* is the factor by which taking luck out with it cuts the number of games needed.
    """

    saving: float
    saving_before: float | None  # that of the evaluator that was in use, on the same games
    test_games: int
    path: Path | None  # None if the evaluator was not kept


def rounds_in(seconds: int) -> int:
    """Return the number of training rounds. They stay short, as the latest 30 are kept in memory."""
    return max(2 * seconds, 100)


def learn(workspace: Workspace, game: Game, seconds: int, advance: Callable[[int], None]) -> Learned:
    """Learn an evaluator in about this many seconds. `advance` is called after each round."""
    began, policy = time.monotonic(), _greedy(game)
    earlier = learned_model(game, workspace.folder)
    models = [model.to_bytes() for model in _trained(game, policy, seconds, advance)]

    tests = []  # for each game, its outcome by each model
    for played in islice(_games(game, policy, Random()), _MOST_TEST_GAMES):
        tests.append([_outcome(played, model, workspace.cache) for model in (earlier, *models)])
        if len(tests) >= _FEWEST_TEST_GAMES and time.monotonic() > began + seconds:
            break
    before, *savings = map(_saving, zip(*tests, strict=True))
    best = -1 if savings[-1] > _LEAST_GAIN * savings[0] else 0
    learned = Learned(savings[best], before if earlier or has_own_evaluator(game) else None, len(tests), None)
    # A saving of 1 + 9/n over n games is three standard errors from no saving.
    if learned.saving <= max(before, _LEAST_GAIN, 1 + 9 / len(tests)):
        return learned
    write_whole(path := workspace.folder / LEARNED / model_name(game), models[best])
    return learned._replace(path=path)


def require_plugin(game: Game) -> None:
    if shipped_folder(type(game)).is_relative_to(PACKAGE):
        raise ArenaError(f"{game.name} comes with the arena, so it has no plug-in to write to.", "no_plugin")


def ship(workspace: Workspace, game: Game) -> Path:
    """Copy the learned evaluator that is in use into the game's plug-in, and return its path there."""
    if (model := learned_model(game, workspace.folder)) is None:
        raise ArenaError(f"{game.name} has no learned evaluator to ship.", "more_seconds")
    write_whole(path := shipped_folder(type(game)) / model_name(game), model)
    return path


def _trained(game: Game, policy: Policy, seconds: int, advance: Callable[[int], None]) -> list[Model]:
    """Train and return the models to choose between.

    The first has a judge that was trained on the games of `policy`. If the game hides nothing, a second has
    no judge, and relies on a player that was trained by self-play.
    """
    rng, deadline, total = np.random.default_rng(), time.monotonic() + _TRAINING * seconds, rounds_in(seconds)
    positions = ((rules, state) for rules, path in _games(game, policy, Random()) for state in path)
    inputs = Inputs.fitted(sample := list(islice(positions, _SAMPLE)))
    ends = iter(np.linspace(time.monotonic(), deadline, total + 1)[1:])

    def fit(network: Network, chooser: Policy | None, rounds: int) -> None:
        """Train a network on a policy's games, or on its own. The first round only measures their speed."""
        games = SelfPlay(game, inputs.features, network, rng)

        def play_round(*_: object) -> list[Ply]:
            plies, end = [games.step(chooser)], next(ends)
            while time.monotonic() < end:
                plies.append(games.step(chooser))
            advance(1)
            return plies

        # Each position is learned about three times. At first a lambda of 1 carries results back
        # through long games, and then a lower one keeps the luck of later throws out of the targets.
        steps = max(len(play_round()) // 6, 10)
        schedule = Schedule(rounds - 1, steps, batch=512, memory=30, rate=0.005, lambdas=(1.0, 0.4))
        for _ in train(network, play_round, schedule, rng):
            pass

    judge = Network.untrained([len(inputs.means), *_LAYERS], rng)
    # A network chooses from the whole state, so it cannot learn from its own play if anything is hidden.
    if any(rules.view(state, seat) != state for rules, state in sample for seat in (0, 1)):
        fit(judge, policy, total)
        return [Model(game.options, inputs, judge, judge)]
    fit(judge, policy, judging := round(_JUDGING * total))
    fit(player := deepcopy(judge), None, total - judging)
    return [Model(game.options, inputs, player, judge), Model(game.options, inputs, player, None)]


def _greedy(game: Game) -> Policy:
    """Return the game's `greedy` as a policy, or a quick search if `decide` cannot be imported from it."""
    script = house_bots(type(game)).get("greedy", SEARCH)
    # A script that does not test for "__main__" would wait for the referee's messages as it is imported.
    is_importable = script.suffix == ".py" and b"__main__" in script.read_bytes()
    own = runpy.run_path(str(script)).get("decide") if is_importable else None
    decide = own or runpy.run_path(str(SEARCH / "bot.py"))["decide"]
    params = {} if own else _QUICK_SEARCH

    def policy(rules: Game, state: State, rng: Random) -> Action:
        seat = state["to_move"]
        view = pickle.loads(pickle.dumps(rules.view(state, seat)))  # A bot may change what it is told.
        turn = Turn(rules, seat, view, list(rules.legal(state)), [], rng, params=params)
        try:
            return rules.checked(state, decide(turn))
        except Exception as error:
            if not own:  # The fault is in the rules.
                raise
            raise ArenaError(
                f"The house bot greedy failed in self-play ({error!r}). There it plays many games at once "
                f"and is told no events, so it must choose by `turn.state` alone. Check {script}."
            ) from error

    return policy


def _games(game: Game, policy: Policy, rng: Random) -> Iterator[Played]:
    """Yield games of a policy against a copy of itself that sometimes plays at random."""
    while True:
        rules, careless = game.setup(rng.randrange), rng.randrange(2)
        path = [state := rules.start()]
        while not rules.is_over(state):
            if (seat := state["to_move"]) is None:
                _, dice, faces = rules.throw(state)
                state = rules.land(state, sorted(rng.choices(faces, k=dice)))[0]
            elif seat == careless and rng.random() < _SLIPS:
                state = rules.apply(state, rng.choice(rules.legal(state)))[0]
            else:
                state = rules.apply(state, policy(rules, state, rng))[0]
            path.append(state)
        yield rules, path


def _outcome(played: Played, model: bytes | None, cache: Path) -> tuple[float, float]:
    """Return seat 0's result and luck in a game, by a model or else by the game's own evaluator."""
    rules, path = played
    evaluator = evaluator_from(rules, model, cache)
    return result(rules.winner(path[-1])), game_luck(evaluator.swings(path) if evaluator else []).luck


def _saving(outcomes: Sequence[tuple[float, float]]) -> float:
    """Return the variance of the results, over their variance with luck taken out as ratings take it out."""
    even, odd = Sums.of(outcomes[::2]), Sums.of(outcomes[1::2])
    both, (lead, squares) = even + odd, less_luck(even, odd)
    plain, left = both.lead_squared - both.lead**2 / both.games, squares - lead**2 / both.games
    return plain / max(left, 1e-9) if plain > 0 else 1.0
