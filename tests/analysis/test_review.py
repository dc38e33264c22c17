"""Luck and mistakes, in a game small enough to work out by hand."""

import pytest
from pytest import approx

from arena.analysis.account import Account
from arena.analysis.review import review
from arena.analysis.series import analyse
from arena.analysis.words import luck_size, mistake_size
from arena.errors import ArenaError
from arena.games import Evaluator, Game, Throw
from arena.games.table import Table
from arena.records.protocol import Limits
from arena.records.record import Conditions, GameRecord, RecordingOptions, Series, game_key
from arena.records.saved_game import SavedGame

CONDITIONS, KEY = Conditions("dare", 1, {}, Limits(), sandboxed=True), b"key"


class Dare(Game):
    """Seat 1 names 3 or 5, and wins if a die then shows that or more."""

    name, version, title, summary = "dare", 1, "Dare", ""

    def start(self):
        return {"phase": "name", "to_move": 1}

    def legal(self, state):
        return [{"need": 3}, {"need": 5}]

    def apply(self, state, action):
        return {"phase": "throw", "to_move": None, **action}, []

    def throw(self, state):
        return Throw(1)

    def land(self, state, faces):
        return {"phase": "over", "to_move": None, "won": faces[0] >= state["need"]}, []

    def winner(self, state):
        return int(state["won"])

    def describe(self, event, names):
        return "."

    def evaluator(self, cache=None):
        return Exact(self)


class Exact(Evaluator):
    version = 7

    def estimate(self, states):
        return [(state.get("need", 3) - 1) / 6 for state in states]


@pytest.fixture(autouse=True)
def dare(monkeypatch):
    monkeypatch.setattr("arena.records.record.find_game", lambda *_: Dare)


def played(place, choice):
    table = Table(Dare(), game_key(KEY, place))
    table.act(table.game.legal(table.state)[choice])
    return GameRecord(table.game.winner(table.state), [choice], moves=(0, 1))


def series(**recording):
    return Series(
        number=0,
        conditions=CONDITIONS,
        bots=(),
        key=KEY,
        games=12,
        recording=RecordingOptions(**recording),
    )


def test_with_an_exact_judge_a_result_less_its_luck_is_the_true_chance():
    games = [played(place, place % 2) for place in range(12)]
    analysis = analyse(series(luck=True, judge=(1,)), games, None)
    assert {game.winner for game in games} == {0, 1} and analysis.evaluator == 7
    rest = [1 - game.winner - one.luck for game, one in zip(games, analysis.lucks, strict=True)]
    assert rest == approx([2 / 6, 4 / 6] * 6)
    assert [decision.cost for [decision] in analysis.decisions] == approx([0, 2 / 6] * 6)
    assert {decision.better["need"] for [decision] in analysis.decisions} == {3}


def test_a_game_that_ends_before_any_throw_has_no_luck():
    games = [GameRecord(0, reason="crash", moves=(0, 1)), GameRecord(0, reason="crash", played=False)]
    analysis = analyse(series(luck=True, judge=(0, 1)), games, None)
    assert ([one.luck for one in analysis.lucks], analysis.decisions) == ([0, 0], [[], []])


@pytest.mark.parametrize(
    ("winner", "why", "luck"),
    [
        (
            1,
            "bo won on the last throw, from 33%. In points of win chance, it started at 67: luck +67, ",
            4 / 6,
        ),
        (0, "started at 33: luck +33, its own mistakes 0, its opponent's +33, unconfirmed errors 0", -2 / 6),
    ],
)
def test_a_review_says_why(winner, why, luck):
    place = next(place for place in range(99) if played(place, 1).winner == winner)
    found = review(SavedGame(CONDITIONS, ("ann", "bo"), game_key(KEY, place), played(place, 1)), None)
    assert found.chances == approx([2 / 6, 4 / 6, 1 - winner])
    assert (found.luck(0), found.luck(1), found.errors(0), found.errors(1)) == approx((0, luck, 0, 2 / 6))
    assert why in found.verdict()
    assert found.seen_before(found.mistakes()[0]) == Dare().start()


@pytest.mark.parametrize(
    ("luck", "play", "unexplained", "cause"),
    [
        (10, 38, 2, "by playing better"),
        (-20, 72, -2, "by playing better, against the dice"),
        (40, 8, 2, "mostly by the dice"),
        (70, -22, 2, "by the dice, though it played worse"),
        (5, 20, 25, "with no one clear cause"),
        (30, 45, -25, "with no one clear cause"),
    ],
)
def test_a_cause_is_named_only_if_the_remainder_cannot_overturn_it(luck, play, unexplained, cause):
    account = Account(50, luck, min(play, 0), max(play, 0), 0, 0, unexplained, 100)
    assert account.cause(before_last_throw=95) == cause
    assert account.cause(before_last_throw=50) == "on the last throw, from 50%"


@pytest.mark.parametrize(("cost_error", "shifts"), [(0.01, 1), (None, 0)])
def test_a_change_is_called_unexplained_only_by_a_measured_evaluator(monkeypatch, cost_error, shifts):
    monkeypatch.setattr(Exact, "cost_error", cost_error)
    found = review(SavedGame(CONDITIONS, ("ann", "bo"), game_key(KEY, 0), played(0, 0)), None)
    assert len(found._replace(chances=[0.9, 0.3, 0]).shifts()) == shifts


def test_a_broken_evaluator_is_named_and_none_gives_no_figures(monkeypatch):
    monkeypatch.setattr(Exact, "means", lambda self, throws: 1 / 0)
    with pytest.raises(ArenaError, match="evaluator of dare failed") as failure:
        analyse(series(luck=True), [played(0, 0)], None)
    assert failure.value.hint == "without_luck"
    monkeypatch.delattr(Dare, "evaluator")
    assert analyse(series(luck=True), [played(0, 0)], None) is None


def test_sizes_have_words():
    assert list(map(mistake_size, (0.01, 0.02, 0.05, 0.2))) == ["", "doubtful", "bad", "very bad"]
    assert list(map(luck_size, (0.1, 0.2, -0.2, -0.5))) == ["", "lucky", "unlucky", "very unlucky"]
