"""The layout of a game that has no draw.js."""

from arena.games.board import board
from tests.replays import PIG


def laid_out(start, state, events=(), **methods):
    base = {"phase": "bid", "to_move": 0}
    game = type("Made", (PIG["Pig"],), {"start": lambda self: base | start, **methods})()
    return board(game, base | state, events)


def test_only_what_starts_as_a_list_of_two_is_by_seat():
    shown = laid_out({"lives": [3, 3], "bid": None}, {"lives": [3, 1], "bid": [2, 5]})
    assert shown["seats"] == [[("lives", ["3"])], [("lives", ["1"])]]
    assert shown["middle"] == [("bid", ["2", "5"])]


def test_dice_that_are_not_yet_thrown_or_are_hidden_stay_by_seat():
    unthrown, thrown = {"dice": [None, None]}, {"dice": [[4], [2]]}
    assert laid_out(unthrown, thrown)["seats"] == [[("dice", [{"die": 4}])], [("dice", [{"die": 2}])]]
    assert laid_out(thrown, unthrown)["seats"] == [[("dice", ["–"])]] * 2


def test_dice_are_told_from_counts_and_hidden_dice_are_drawn():
    state = {"dice": [[4], [None]], "white_dice": [1, 2], "max_dice": 5, "die": 0, "bid": {"face": 3}}
    shown = laid_out(state, state)
    assert shown["seats"] == [[("dice", [{"die": 4}])], [("dice", [{"die": None}])]]
    assert dict(shown["middle"]) == {
        "white dice": [{"die": 1}, {"die": 2}],
        "max dice": ["5"],
        "die": ["0"],
        "bid face": [{"die": 3}],
    }


def test_a_games_own_picture_is_shown_with_the_dice_of_its_events():
    shown = laid_out({}, {"pot": 5}, [{"seat": 1, "face": 5}], picture=lambda self, view: "a map")
    assert (shown["picture"], shown["middle"]) == ("a map", [])
    assert shown["seats"] == [[], [("face", [{"die": 5}])]]


def test_an_inner_list_is_a_group_so_that_a_change_in_one_leaves_the_others_in_place():
    shown = laid_out({}, {"dice": [[4, 4], [], [2]]}, [{"seat": 1, "face": 5}])
    assert shown["middle"] == [("dice", [[{"die": 4}, {"die": 4}], [], [{"die": 2}]])]
    assert shown["seats"] == [[], []]
