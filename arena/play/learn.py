"""Learns an evaluator for a game by self-play, measures it on fresh dice, and keeps it if it helps."""

import runpy
import time
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from itertools import islice
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np

from arena.analysis.evaluators import evaluator_from, learned_model, model_name
from arena.analysis.series import game_luck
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
from arena.support.resources import LEARNED, PACKAGE, SEARCH, SEARCH_STEPS, house_bots, shipped_folder

ROUNDS = 50
_LAYERS = (64, 32)
_SAMPLE_GAMES, _SAMPLE_POSITIONS = 40, 4000  # from which the inputs are chosen
_FEWEST_TEST_GAMES, _MOST_TEST_GAMES = 100, 1000
_SLIPS = 0.1  # In a test game, this share of one seat's actions is random.
_LEAST_SAVING = 1.1  # A smaller saving may be chance, and does not pay for the evaluator's time.

Played = tuple[Game, list[State]]  # a game's rules after `setup`, and each of its states


class Learned(NamedTuple):
    """The outcome of learning. A saving is the number of plain games that one game without luck is worth."""

    saving: float
    saving_before: float | None  # that of the evaluator that was in use, on the same games
    test_games: int
    path: Path | None  # None if the evaluator was not kept


def learn(workspace: Workspace, game: Game, seconds: float, advance: Callable[[int], None]) -> Learned:
    """Learn an evaluator in about this many seconds. `advance` is called after each of the `ROUNDS`."""
    earlier, policy = learned_model(game, workspace.folder), _greedy(game)
    model = _trained(game, policy, 0.85 * seconds, advance).to_bytes()

    deadline, tests, outcomes = time.monotonic() + 0.15 * seconds, [], []
    for played in islice(_games(game, policy, Random()), _MOST_TEST_GAMES):
        tests.append(played)
        outcomes.append(_outcome(played, model, workspace.cache))
        if len(tests) >= _FEWEST_TEST_GAMES and time.monotonic() > deadline:
            break
    saving, before = _saving(outcomes), None
    if evaluator_from(tests[0][0], earlier, workspace.cache):
        before = _saving([_outcome(played, earlier, workspace.cache) for played in tests])
    if saving <= max(before or 1, _LEAST_SAVING):
        return Learned(saving, before, len(tests), None)
    write_whole(path := workspace.folder / LEARNED / model_name(game), model)
    return Learned(saving, before, len(tests), path)


def require_plugin(game: Game) -> None:
    if shipped_folder(type(game)).is_relative_to(PACKAGE):
        raise ArenaError(f"{game.name} comes with the arena, so it has no plug-in to write to. Drop --ship.")


def ship(workspace: Workspace, game: Game) -> Path:
    """Copy the learned evaluator that is in use into the game's plug-in, and return its path there."""
    if (model := learned_model(game, workspace.folder)) is None:
        raise ArenaError(f"{game.name} has no learned evaluator to ship. Try again with more --seconds.")
    write_whole(path := shipped_folder(type(game)) / model_name(game), model)
    return path


def _trained(game: Game, policy: Policy, seconds: float, advance: Callable[[int], None]) -> Model:
    began, rng, dice = time.monotonic(), np.random.default_rng(), Random()
    sample = [
        (rules, state)
        for rules, path in islice(_games(game, policy, dice), _SAMPLE_GAMES)
        for state in path[:-1]
    ]
    inputs = Inputs.fitted(dice.sample(sample, min(len(sample), _SAMPLE_POSITIONS)))
    judge = Network.untrained([len(inputs.means), *_LAYERS], rng)

    def fit(network: Network, chooser: Policy | None, rounds: int, deadline: float) -> None:
        """Train a network on a policy's games, or on its own. Rounds are sized to end at the deadline."""
        games, last = 8, time.monotonic()

        def self_play(network: Network, rng: np.random.Generator) -> Sequence[Ply]:
            return SelfPlay(game, inputs.rows, games, chooser)(network, rng)

        # A game may have hundreds of steps, and a lambda near 1 carries its result back to the first of them.
        steps = int(np.clip(360 * (deadline - last) / rounds, 20, 1000))
        schedule = Schedule(rounds, steps, rate=0.01, lambdas=(1.0, 0.9))
        for done, _ in enumerate(train(network, self_play, schedule, rng), 1):
            now = time.monotonic()
            growth = (deadline - now) / max(rounds - done, 1) / (now - last + 1e-3)
            games, last = int(np.clip(round(games * min(growth, 4)), 4, 2000)), now
            advance(1)

    # A network chooses from the whole state, so it cannot learn from its own play if anything is hidden.
    if any(rules.view(state, seat) != state for rules, state in sample for seat in (0, 1)):
        fit(judge, policy, ROUNDS, began + seconds)
        return Model(game.options, inputs, judge, judge)
    fit(judge, policy, ROUNDS // 2, began + seconds / 2)
    fit(player := deepcopy(judge), None, ROUNDS // 2, began + seconds)
    return Model(game.options, inputs, judge, player)


def _greedy(game: Game) -> Policy:
    """Return the game's `greedy` as a policy, or the arena's search if that is no script with a `decide`."""
    script = house_bots(type(game)).get("greedy", SEARCH)
    own = runpy.run_path(str(script)).get("decide") if script.suffix == ".py" else None
    decide = own or runpy.run_path(str(SEARCH / "bot.py"))["decide"]
    params = {} if own else {"steps": SEARCH_STEPS["greedy"]}

    def policy(rules: Game, view: State, rng: Random) -> Action:
        state = rules.sample(view, rng)
        turn = Turn(rules, view["to_move"], view, rules.legal(state), [], rng, params=params)
        return rules.checked(state, decide(turn))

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
                state = rules.apply(state, policy(rules, rules.view(state, seat), rng))[0]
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
