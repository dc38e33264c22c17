"""`compare` must say what a tournament would: on simulated bots whose true score is known, and real ones."""

from statistics import median

import pytest

from arena.cli.compare import _say_where_it_stands, scores
from arena.play.compare import Comparison
from arena.play.session import Session
from arena.stats.sequential import SequentialTest, Verdict
from tests.bots import bot
from tests.simulated import (
    CONDITIONS,
    NEW,
    OLD,
    SimulatedPool,
    collapses,
    compared,
    comparing,
    leaks,
    learns,
    moody,
    steady,
)

TINY = ["--game", "battle", "--rule", "hq=1", "--rule", "dice=2", "--seed", 1]


@pytest.mark.parametrize("seeded", [True, False])
@pytest.mark.parametrize(
    "chance",
    [steady(0.5), learns, leaks, moody(0.2), collapses(11), collapses(11, True), collapses(26, True)],
    ids=["steady", "learns", "leaks", "moody", "collapses", "together", "together, seldom"],
)
def test_equal_bots_are_seldom_called_different(chance, seeded):
    ends = [compared(chance, seed, seeded, max_games=750) for seed in range(40)]
    assert sum(end.result.verdict in ("better", "worse") for end in ends) <= 2


def test_a_bot_with_no_memory_gets_a_quick_verdict():
    ends = [compared(steady(0.55), seed) for seed in range(30)]
    assert {(end.result.verdict, end.behaviour) for end in ends} == {("better", "repeatable")}
    assert median(end.games for end in ends) <= 250


@pytest.mark.parametrize(
    ("chance", "verdict", "truth"),
    [
        (lambda age, *_: 0.21 if age < 5 else 0.62, "better", 0.5995),
        (lambda age, *_: 0.65 if age < 12 else 0.275, "worse", 0.32),
    ],
)
def test_a_bot_that_learns_or_leaks_gets_the_tournaments_verdict(chance, verdict, truth):
    for seed in range(5):
        end = compared(chance, seed)
        assert (end.result.verdict, end.behaviour) == (verdict, "history")
        assert end.result.low < truth < end.result.high


@pytest.mark.parametrize("chance", [steady(0.52), steady(0.5), lambda age, *_: 0.65 if age < 12 else 0.1])
def test_it_expects_the_games_to_a_verdict_and_not_to_the_cap(chance):
    ratios = []
    for seed in range(7):
        steps = list(comparing(chance, seed))
        halfway = next(step for step in steps if step.games > steps[-1].games / 2)
        ratios.append(halfway.expected_games / steps[-1].games)
    assert 0.5 < median(ratios) < 2


def test_new_processes_repeat_other_games_before_another_round_is_played(monkeypatch):
    asked, run = [], SimulatedPool.run

    def noted(pool, series, fetch):
        return run(pool, (asked.append(one) or one for one in series), fetch)

    monkeypatch.setattr(SimulatedPool, "run", noted)
    end = compared(steady(0.5), 0, max_games=300, margin=0.001)
    assert (end.games, end.behaviour) == (296, "repeatable")
    assert len({one.key for one in asked}) == 1
    assert len({one.first_game for one in asked if one.games == 1}) == 96


def test_the_score_so_far_is_known_before_any_interval():
    start, after_a_round, *_ = comparing(steady(0.9), 0)
    assert (start.games, start.expected_games, after_a_round.games) == (0, 248, 200)
    assert scores(after_a_round.result) == f"scores {after_a_round.as_played:.1%} so far"
    assert after_a_round.as_played > 0.8 and after_a_round.behaviour is None


def test_twins_are_equal_and_a_score_is_still_a_share():
    assert compared(steady(0.5), 0).result.verdict == "equal"
    assert compared(steady(0.3), 0, luck=False).result.verdict == "worse"
    test = SequentialTest()
    assert test.verdict(0.02) == ("undecided", 0.5, 0, 1)
    test.add_round([(1, 0)] * 100)
    test.add_singles([(1, 0)] * 48, repeated=True)
    assert test.verdict(0.02) == ("better", 1, pytest.approx(0.967, abs=1e-3), 1)


@pytest.mark.parametrize("most", [2, 3, 50, 247, 248, 600])
def test_it_keeps_to_the_most_games_and_shortens_series_only_if_it_must(most):
    end = compared(steady(0.5), 0, max_games=most, margin=0.001)
    assert most / 2 < end.games <= most and (end.series_games == 100) == (most >= 248)


@pytest.mark.parametrize(
    ("result", "finished", "better", "not_worse"),
    [
        (Verdict("better", 0.55, 0.51, 0.59), 1, True, True),
        (Verdict("equal", 0.5, 0.485, 0.515), 1, False, True),
        (Verdict("undecided", 0.52, 0.49, 0.55), 1, False, True),
        (Verdict("undecided", 0.52, 0.49, 0.55), 0.1, False, False),
        (Verdict("undecided", 0.52, 0.47, 0.57), 1, False, False),
        (Verdict("worse", 0.49, 0.485, 0.495), 1, False, False),
        (Verdict("better", 1, 0.9, 1), 0, False, False),
    ],
)
def test_not_worse_needs_proof_too(result, finished, better, not_worse):
    end = Comparison(result, 248, 100, "repeatable", finished, 0.5, None, None, 248)
    assert (end.meets("better", 0.02), end.meets("not-worse", 0.02)) == (better, not_worse)


@pytest.mark.parametrize(
    "bots",
    [["crash.py", "crash.py"], ["crash.py", "absent.py"], ["random", "greedy", "--against", "absent.py"]],
)
def test_the_gate_does_not_pass_on_forfeits_alone(arena, bots):
    arena.write("crash.py", bot(turn="sys.exit(3)"))
    arena.write("absent.py", bot(setup="import absent_library"))
    gate = ["--require", "not-worse", "--margin", 0.25, "--max-games", 60]
    assert "games were forfeited" in arena("compare", *bots, *TINY, *gate, status=1).stderr


def test_a_script_can_require_a_verdict_and_read_the_forfeits(arena):
    arena.write("broken.py", bot(turn="sys.exit(3)"))
    arena("compare", "random", "random", *TINY, "--margin", 0.25, "--require", "not-worse")
    result = arena.json(
        "compare", "broken.py", "random", *TINY, "--max-games", 2, "--require", "better", status=1
    )
    [lost] = result["forfeits"]
    assert (lost["name"], lost["reason"], lost["first_game"]) == ("broken", "crash", "p2.1")
    assert lost["games"] == result["games"]


def test_it_claims_to_take_luck_out_only_if_the_games_came_with_theirs(monkeypatch):
    assert compared(steady(0.7), seed=1).plain_games
    monkeypatch.setattr("tests.simulated.Analysis", lambda *_: None)  # an evaluator that declines these rules
    assert compared(steady(0.7), seed=1).plain_games is None


def test_equal_against_a_field_claims_nothing_of_games_between_the_two(capsys):
    so_far = compared(steady(0.7), seed=1)._replace(
        result=Verdict("equal", 0.5, 0.485, 0.515), against_field=(0.3, 0.3)
    )
    _say_where_it_stands(so_far, Session(None, CONDITIONS, b""), NEW, OLD, margin=0.02, as_json=False)
    said = capsys.readouterr().out
    assert "against the field are within 4.0% of each other" in said and "against old" not in said


def test_a_real_bot_that_tires_is_noticed(arena):
    arena.write("tires.py", bot(turn="if games > 12: action = message['legal'][0]"))
    said = arena("compare", "tires.py", "random", *TINY, "--max-games", 248).stdout
    assert "earlier games" in said
