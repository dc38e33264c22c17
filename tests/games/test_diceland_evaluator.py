from random import Random

import pytest

from arena.games.diceland import Diceland
from arena.games.evaluator import Evaluator

LINE = {"map": [[q, 0] for q in range(12)]}
FIELDS = [{"hexes": 8}, {}, {"hexes": 36}, LINE]


def random_path(options, seed):
    rng = Random(seed)
    game = Diceland(options).setup(rng.randrange)
    path = [game.start()]
    while not game.is_over(state := path[-1]):
        if game.is_throw(state):
            path.append(game.land(state, sorted(rng.choices(range(1, 7), k=game.throw(state).dice)))[0])
        else:
            path.append(game.apply(state, rng.choice(game.legal(state)))[0])
    return game, path


@pytest.mark.parametrize("options", FIELDS)
def test_an_attacks_mean_is_that_of_its_outcomes(options):
    for seed in range(2):
        game, path = random_path(options, seed)
        judge, throws = game.evaluator(), [state for state in path if state["phase"] == "throw"]
        assert judge.means(throws) == pytest.approx(Evaluator.means(judge, throws), abs=1e-9)


def test_the_deals_mean_is_that_of_every_hand_with_equal_hands_thrown_again():
    game, path = random_path({"hexes": 8}, 0)
    judge, throws = game.evaluator(), [path[0], path[1], game.land(path[0], [6] * 6)[0]]
    assert judge.means(throws) == pytest.approx(Evaluator.means(judge, throws), abs=1e-12)
    assert judge.means(throws)[2] > 0.8
