from random import Random

import pytest

from arena.games.battle import Battle
from arena.games.battle.units import UNITS
from arena.sdk import Turn

ODD_OPTIONS = [
    {"dice": 1, "hq": 1},
    {"dice": 3, "hq": 3, "max_skirmishes": 2},
    {"dice": 2, "hq": 100, "max_skirmishes": 4},
    {"faces": ["tank"], "max_skirmishes": 3},
    {"dice": 10, "hq": 2, "faces": ["grunt", "artillery", "plane"], "max_skirmishes": 3},
    {"dice": 3, "killed_by": {unit: [] for unit in UNITS}, "max_skirmishes": 3},
    {"dice": 8, "max_skirmishes": 2},
]


def at_random(turn):
    return turn.rng.choice(turn.legal)


def path_of(game, bots, seed):
    rng, path = Random(seed), [game.start()]
    while not game.is_over(state := path[-1]):
        if (seat := state["to_move"]) is None:
            _, dice, faces = game.throw(state)
            path.append(game.land(state, sorted(rng.choices(faces, k=dice)))[0])
        else:
            turn = Turn(game, seat, game.view(state, seat), game.legal(state), [], rng)
            path.append(game.apply(state, bots[seat](turn))[0])
    return path


def decisions_in(game, path):
    return [game.view(state, state["to_move"]) for state in path if state["to_move"] is not None]


@pytest.mark.parametrize("options", [{}, *ODD_OPTIONS], ids=str)
def test_each_expected_is_the_mean_of_all_that_could_land(options):
    game = Battle(options)
    judge, path = game.evaluator(), path_of(game, [at_random] * 2, seed=1)[:30]
    throws = [place for place, state in enumerate(path[:-1]) if game.is_throw(state)]
    for place, swing in zip(throws, judge.swings(path), strict=True):
        outcomes = game.outcomes(path[place])
        swings = [judge.swings([*path[: place + 1], after])[-1] for _, after in outcomes]
        assert {each.expected for each in swings} == {swing.expected}
        mean = sum(chance * each.landed for (chance, _), each in zip(outcomes, swings, strict=True))
        assert mean == pytest.approx(swing.expected, abs=1e-6)
    views = decisions_in(game, path)
    values = judge.action_values(views)
    assert list(map(len, values)) == [len(game.legal(view)) for view in views]
    assert all(0 <= value <= 1 for each in [judge.values(path), *values] for value in each)
