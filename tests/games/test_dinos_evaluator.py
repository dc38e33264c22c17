"""Dinosaurs vs. Ponies: the evaluator, its training, `master`, and the house bots' clock."""

import runpy
import statistics
from random import Random

import numpy as np
import pytest

from arena.games import Evaluator, find_game
from arena.games.dinos.evaluator import positions
from arena.games.dinos.evaluator.features import features
from arena.games.dinos.evaluator.placing import finished
from arena.games.dinos.evaluator.search import WEIGHTS
from arena.games.evaluator import result
from arena.games.table import Table
from arena.sdk import Turn, load_game
from arena.support.resources import BOTS
from tests.conftest import ROOT
from tests.games.test_dinos import GAME, house_bot, move, position, script

OPTIONS = [
    {"max_turns": 40},
    {"rounds": 3, "max_turns": 1},
    {"rounds": 3, "max_turns": 25, "home_depth": 7, "advantage": "highest"},
]
GREEDY = house_bot("greedy")


@pytest.fixture(scope="module")
def master():
    return runpy.run_path(str(BOTS / "dinos" / "master.py"))["decide"]


def path_of(game, seed, bot=GREEDY):
    rng, path = Random(seed), [game.start()]
    while not game.is_over(state := path[-1]):
        if game.is_throw(state):
            path.append(game.land(state, sorted(rng.choices(range(1, 7), k=game.throw(state).dice)))[0])
        else:
            turn = Turn(game, state["to_move"], state, game.legal(state), [], rng)
            path.append(game.apply(state, bot(turn))[0])
    return path


def value(state, game=GAME):
    return game.evaluator().values([state])[0]


@pytest.mark.parametrize("options", OPTIONS)
def test_every_throw_is_worth_the_mean_of_its_outcomes(options):
    game = load_game("dinos", options)
    judge, path = game.evaluator(), path_of(game, 1)
    throws = list(filter(game.is_throw, path))
    swings = judge.swings(path)
    assert [swing.expected for swing in swings] == pytest.approx(Evaluator.means(judge, throws), abs=1e-12)
    for throw, swing, whole in zip(throws, swings, Evaluator.swings(judge, path), strict=True):
        if throw["phase"] != "roll":
            assert swing.landed == pytest.approx(whole.landed, abs=1e-12)
    assert all(0 <= chance <= 1 for chance in judge.values(path))


@pytest.mark.parametrize(("advantage", "upset"), [("sum", 20 / 201), ("highest", 55 / 180)])
def test_a_last_try_at_the_queen_has_its_exact_odds(advantage, upset):
    game = load_game("dinos", {"advantage": advantage, "max_turns": 1})
    fight, _ = script(position({55: "S"}), *move(55, [1], 63), game=game)
    assert value(fight, game) == pytest.approx(upset + (1 - upset) / 2)  # else the duel


def test_a_half_thrown_fight_counts_a_tie_as_a_new_fight():
    fight, _ = script(position({55: "S"}), *move(55, [1], 63), [4])
    won = (3 + 3 * 20 / 201) / 36  # three throws are under 4, and three tie
    assert value(fight) == pytest.approx(won + (1 - won) / 2)


def test_a_roll_is_lucky_if_it_reaches_prey():
    named, _ = script(position({1: "B", 8: "B", 24: "S", 28: "f", 55: "b", 62: "b"}), {"pick": 24})
    short, enough = (value(script(named, [roll])[0]) for roll in (3, 4))
    assert short + 0.01 < value(named) < enough - 0.01


@pytest.mark.parametrize(("earlier_move", "share"), [(28, 3 / 4), (25, 1 / 4)])
def test_a_rolls_luck_counts_by_the_share_of_lucky_rolls_that_its_seat_has_used(earlier_move, share):
    judge = GAME.evaluator()
    named, _ = script(position({1: "B", 8: "B", 24: "S", 28: "f", 55: "b", 62: "b"}), {"pick": 24})
    rolled, _ = script(named, [4])
    earlier = [named, rolled, GAME.apply(rolled, {"to": earlier_move})[0]]
    lucks = []
    for roll in range(1, 7):
        landed, _ = script(named, [roll])
        swing = judge.swings([*earlier, named, landed])[-1]
        lucks.append(swing.landed - swing.expected)
        assert lucks[-1] == pytest.approx(share * (value(landed) - value(named)))
    assert max(lucks) > 0
    assert sum(lucks) == pytest.approx(0, abs=1e-12)


def test_points_count_in_the_long_game():
    game = load_game("dinos", {"rounds": 3})
    last = [value(position({9: "S", 54: "s"}, round=3, points=[lead, 0]), game) for lead in (0, 2, 4)]
    assert last[0] == pytest.approx(0.5, abs=0.05)
    assert last[0] < last[1] < last[2] == pytest.approx(1)  # two pieces can score only 3


def test_taking_the_luck_out_saves_games():
    judge, paths = GAME.evaluator(), [path_of(GAME, seed) for seed in range(20)]
    results = [result(GAME.winner(path[-1])) for path in paths]
    lucks = [sum(landed - expected for expected, landed in judge.swings(path)) for path in paths]
    assert statistics.variance(results) > 5 * np.var(np.subtract(results, lucks), ddof=1)


@pytest.mark.parametrize("seat", [0, 1])
def test_the_judge_takes_prey_and_shuns_a_hunter(seat):
    pieces = {1: "B", 8: "B", 27: "S", 28: "b", 35: "f", 55: "s", 62: "s"}
    pieces = {square: letter.swapcase() if seat else letter for square, letter in pieces.items()}
    queens = {0: "q", 63: "Q"} if seat else {}
    state = position(pieces | queens, seat, phase="move", piece=27, roll=1)
    (values,) = GAME.evaluator().action_values([state])
    ranked = sorted(
        zip(values, (action["to"] for action in GAME.legal(state)), strict=True), reverse=not seat
    )
    assert (ranked[0][1], ranked[-1][1]) == (35, 28)


@pytest.mark.parametrize("options", OPTIONS)
def test_master_plays_what_the_evaluator_likes_best_but_for_its_urge(master, options, monkeypatch):
    monkeypatch.setitem(master.__globals__, "URGE", 0)
    game = load_game("dinos", options)
    views = [state for state in path_of(game, 2) if state["to_move"] is not None][::5]
    for view, values in zip(views, game.evaluator().action_values(views), strict=True):
        seat, legal = view["to_move"], game.legal(view)
        played = legal.index(master(Turn(game, seat, view, legal, [], Random(0))))
        assert values[played] == pytest.approx((min if seat else max)(values), abs=1e-9)


def test_master_goes_after_a_lone_queen_before_the_round_is_drawn(master):
    state = position({1: "S", 8: "S", 16: "B"}, turns=200)
    pick = master(Turn(GAME, 0, state, GAME.legal(state), [], Random(0)))
    state, _ = script(state, pick, [6])
    to = master(Turn(GAME, 0, state, GAME.legal(state), [], Random(0)))["to"]
    assert sum(divmod(to, 8)) - sum(divmod(pick["pick"], 8)) >= 4  # steps toward the far corner


def test_a_mirrored_board_has_the_same_features():
    boards = [state["board"] for state in path_of(GAME, 3) if state["phase"] == "pick"]
    mirrored = ["".join(board[column::8] for column in range(8))[::-1] for board in boards]
    batches = [positions.positions_of(each, [1] * len(boards)) for each in (boards, mirrored)]
    one, other = (features(batch, np.zeros((2, len(boards)))) for batch in batches)
    assert one.any() and (one == other).all()


def test_squares_are_counted():
    sets = [0, 1, 2**63, 2**64 - 1, 0x0123_4567_89AB_CDEF]
    assert positions.count(np.array(sets, np.uint64)).tolist() == [one.bit_count() for one in sets]


def test_any_set_up_can_be_finished():
    game = load_game("dinos", {"home_depth": 7, "max_turns": 1})
    for state in path_of(game, 0, lambda turn: turn.rng.choice(turn.legal)):
        board = finished(state["board"], state["hands"])
        assert sorted(board.replace(".", "")) == sorted(
            state["board"].replace(".", "") + "".join(state["hands"])
        )
        assert all(was in (".", now) for was, now in zip(state["board"], board, strict=True))


def test_training_repeats_and_makes_weights_of_the_shapes_that_ship(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "training")
    trained = runpy.run_path(str(ROOT / "training/dinos.py"))["trained"]
    trained.__globals__.update(GAMES=4, SCHEDULE=trained.__globals__["SCHEDULE"]._replace(steps=3, batch=16))
    one, again = (trained(rounds=2, seed=1).weights for _ in range(2))
    with np.load(WEIGHTS) as shipped:
        assert {name: one[name].shape for name in one} == {name: shipped[name].shape for name in shipped}
    assert all((one[name] == again[name]).all() for name in one)


@pytest.mark.parametrize("bots", [("master", "expert"), ("greedy", "expert")])
def test_house_bots_keep_to_a_short_clock_with_no_libraries(arena, bots):
    arena.env["ARENA_LIBRARIES"] = ""
    rules = ["--rule", "home_depth=7", "--rule", "rounds=3", "--rule", "max_turns=20"]
    limits = ["--move-ms", 10, "--bank-ms", 20, "--workers", 1]
    match = arena.json("match", *bots, "--game", "dinos", "--games", 2, *rules, *limits)
    assert [game["reason"] for game in match["games"]] == ["rules", "rules"]


def test_rollouts_are_judged_by_the_best_play_that_they_are_played_with():
    game, rng = find_game("dinos")(), Random(0)
    table, turns = Table(game, b"key"), []
    while (state := table.state)["to_move"] is not None:
        turns += [state] if state["phase"] == "pick" else []
        table.act(rng.choice(table.game.legal(state)))
    evaluator = table.game.evaluator(None)
    best = [
        (min if state["to_move"] else max)(chances)
        for state, chances in zip(turns, evaluator.action_values(turns), strict=True)
    ]

    def gap(judge):
        return sum(abs(value - chance) for value, chance in zip(judge.values(turns), best, strict=True))

    assert gap(evaluator.for_rollouts()) < gap(evaluator) * 2 / 3
