"""Exact solving and rollouts, and that a review names only what they confirm."""

from itertools import count
from math import inf
from statistics import fmean, stdev

import pytest
from msgspec.structs import replace
from pytest import approx

from arena.analysis.judge import (
    QUICK,
    THOROUGH,
    Effort,
    EffortBudget,
    acceptable,
    is_mistake,
    ranked,
    settled,
)
from arena.analysis.review import review
from arena.analysis.rollouts import Rollouts
from arena.analysis.series import estimate_costs
from arena.analysis.solver import Solver
from arena.games import Evaluator, Game, Throw, find_game
from arena.games.actions import phrase
from arena.play import positions
from arena.records.position import read_position
from tests.replays import GAMES, played, short

ROLLOUTS_ONLY = Effort(states=0, steps=10**6)


class Duel(Game):
    """Seat 0 names a number and throws until the die is not a 1. It wins with that number or more."""

    name, version, title, summary = "duel", 1, "Duel", ""
    needs = (3, 4, 6)  # which win 4, 3 and 1 times in 5

    def start(self):
        return {"phase": "name", "to_move": 0}

    def legal(self, state):
        return [{"need": need} for need in self.needs]

    def apply(self, state, action):
        return ({"phase": "throw", "to_move": None, **action} if action["need"] else state), []

    def throw(self, state):
        return Throw(0)

    def land(self, state, faces):
        if faces[0] == 1:
            return state, []
        return {"phase": "over", "to_move": None, "won": faces[0] >= state["need"]}, []

    def winner(self, state):
        return int(not state["won"])

    def describe(self, event, names):
        return "."


class Misled(Evaluator):
    """Prefers needing a 4 to needing a 3, and is otherwise right."""

    version, cost_error = 1, 0.2

    def estimate(self, states):
        return [{3: 0.5, 4: 0.6, 6: 0.2}[state.get("need", 4)] for state in states]


def verdict(choice, effort, deadline=inf):
    evaluator, start = Misled(Duel()), Duel().start()
    [quick] = estimate_costs(evaluator, [start], [choice])
    return settled(evaluator, start, quick, EffortBudget(effort, deadline))


def test_a_throw_that_repeats_is_solved():
    assert Solver(Duel(), 10).action_values(Duel().start()) == approx([0.8, 0.6, 0.2])


def test_what_is_too_large_or_endless_or_hidden_is_not_solved():
    class Stalling(Duel):
        needs = (0, 3)  # 0 leaves the state as it is

    class Many(Duel):
        needs = (2, 3, 4, 5, 6)

    class Handful(Duel):
        def throw(self, state):
            return Throw(0, 50, tuple(range(20)))

    class Secret(Duel):
        def view(self, state, seat):
            return {**state, "secret": None}

    assert Solver(Duel(), 6).value(Duel().start()) and Solver(Many(), 6).value(Duel().start()) is None
    assert Solver(Handful(), 1000).value(Duel().start()) is None
    assert Solver(Stalling(), 10).value(Duel().start()) is None
    assert Solver(Secret(), 10).value(Duel().start()) is None


def test_a_position_with_over_five_thousand_states_is_solved():
    class Wide(Duel):
        needs = tuple(2 + number / 5000 for number in range(1, 5001))

    assert Solver(Wide(), THOROUGH.states).value(Duel().start()) == approx(0.8)


def test_rollouts_are_unbiased_share_their_dice_and_repeat():
    actions = Duel().legal({})
    three, four, _ = results = Rollouts(Misled(Duel()), Duel().start()).results(actions, 1000)
    assert list(map(fmean, results)) == approx([0.8, 0.6, 0.2], abs=0.01)
    assert stdev(four) < 1e-9 and stdev(three) < 0.15  # as played, both would be about 0.45
    assert Rollouts(Misled(Duel()), Duel().start()).results(actions[:1], 20) == [three[:20]]


@pytest.mark.parametrize("effort", [THOROUGH, ROLLOUTS_ONLY], ids=["exact", "rollouts"])
def test_only_a_real_mistake_is_named_or_refused(effort, monkeypatch):
    assert not is_mistake(verdict(0, effort))
    blunder = verdict(2, effort)
    assert is_mistake(blunder) and blunder.method == ("exact" if effort.states else "rollouts")
    assert blunder.cost == approx(0.6 if effort.states else 0.4, abs=blunder.error + 1e-6)
    monkeypatch.setattr("arena.analysis.judge.THOROUGH", effort)
    evaluator, start = Misled(Duel()), Duel().start()
    accepted = acceptable(evaluator, start, ranked(evaluator, start), None)
    assert [action["need"] for action in accepted] == ([3] if effort.states else [4, 3])


def test_without_rollouts_only_a_cost_of_twice_the_measured_error_is_named(monkeypatch):
    none = QUICK._replace(states=0)
    assert [is_mistake(verdict(choice, none)) for choice in (0, 1)] == [False, False]
    monkeypatch.setattr(Misled, "cost_error", 0.15)
    assert is_mistake(verdict(2, none)) and not is_mistake(verdict(2, ROLLOUTS_ONLY, deadline=0))
    monkeypatch.setattr(Misled, "cost_error", None)
    assert not is_mistake(verdict(2, none))


def test_an_endgame_of_four_dice_has_its_exact_values():
    """Each seat has two 1s, and each die touches one enemy."""
    rows = [[3], range(1, 6), range(5), range(6), [1]]
    game = find_game("diceland")({"map": [[q, r] for r, row in enumerate(rows) for q in row]})
    owner = [{3: 0, 4: 1, 15: 0, 16: 1}.get(at) for at in range(18)]
    pips = [int(seat is not None) for seat in owner]
    state = game.start() | {"phase": "attack", "to_move": 1, "owner": owner, "pips": pips}
    del state["pending"]
    ranking = ranked(game.evaluator(), state)
    assert ranking.is_exact and [(phrase(action), chance) for action, chance in ranking.moves] == [
        ("attack 3 with 4", approx(0.5)),
        ("attack 15 with 16", approx(0.278, abs=0.0005)),
    ]
    assert acceptable(game.evaluator(), state, ranking, None) == [{"attack": 3, "with": [4]}]


def test_a_saved_endgame_accepts_exactly_the_moves_that_the_solution_allows(tmp_path):
    games = (review(played("diceland", {"hexes": 8}, seed), None) for seed in count())
    found, mistake = next((one, move) for one in games for move in one.mistakes() if move.method == "exact")
    saved = replace(found.saved, record=replace(found.saved.record, moves=(mistake.turn, 0)))
    positions.save(saved, mistake.turn, path := tmp_path / "end.toml", tmp_path)
    accept = read_position(path).accept
    assert phrase(mistake.better) in accept and phrase(mistake.played) not in accept
    assert "their exact chance" in path.read_text()


@pytest.mark.parametrize("name", GAMES)
def test_the_graph_the_luck_and_the_account_agree(name):
    for seed in range(3):
        saved = short(name, seed=seed)
        found = review(saved, None)
        for moment, _, seat, luck in found.throws:
            assert found.chances[moment] - found.chances[moment - 1] == approx(-luck if seat else luck)
        *parts, result = account = found.account()
        unexplained = -found.unexplained() if found.subject else found.unexplained()
        assert sum(parts) == result and account.unexplained == approx(100 * unexplained, abs=3)
        assert f"luck {dict(found.account_rows())['Luck']}," in found.verdict()


def test_a_forfeit_has_its_own_line_in_the_account():
    saved = short("battle")
    record = replace(saved.record, actions=saved.record.actions[:4], winner=1, reason="crash")
    found = review(replace(saved, record=record), None)
    assert found.account().forfeit == round(100 * found.chances[-1]) > 0
    assert "Forfeit" in dict(found.account_rows()) and "the forfeit +" in found.verdict()
