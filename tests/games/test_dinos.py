"""Dinosaurs vs. Ponies: the rules with scripted dice, the words, the encoding and the house bots."""

import json
import runpy
from random import Random

import pytest

from arena.errors import ArenaError
from arena.sdk import Turn, load_game, play
from arena.support.resources import BOTS

GAME = load_game("dinos")
NAMES = ("Rex", "Dash")


def board_of(pieces):
    return "".join(pieces.get(square, ".") for square in range(64))


def position(pieces, to_move=0, **changes):
    """A state in which a piece is to be named. A queen that isn't given stands on its corner."""
    queens = {square: queen for square, queen in ((0, "Q"), (63, "q")) if queen not in pieces.values()}
    return {
        "phase": "pick",
        "to_move": to_move,
        "round": 1,
        "points": [0, 0],
        "turns": 0,
        "board": board_of(queens | pieces),
        "hands": ["", ""],
        "piece": None,
        "roll": None,
    } | changes


def script(state, *steps, game=GAME):
    """Plays actions (dicts) and throws (lists), each checked. Returns the last state and all events."""
    events = []
    for step in steps:
        if isinstance(step, dict):
            assert step in game.legal(state)
            state, news = game.apply(state, step)
        else:
            assert game.is_throw(state)
            assert game.throw(state).dice == len(step)
            state, news = game.land(state, step)
        events += news
    return state, events


def move(origin, dice, to):
    return {"pick": origin}, dice, {"to": to}


def reachable(pieces, square, *dice):
    state, _ = script(position(pieces), {"pick": square}, list(dice))
    return {action["to"] for action in GAME.legal(state)}


def placed(game, state):
    while state["phase"] == "place":
        state = game.after(state, game.legal(state)[0])
    return state


def random_states(game, seed):
    rng = Random(seed)
    state = game.roll(game.start(), rng)
    while not game.is_over(state):
        yield state
        state = game.roll(game.apply(state, rng.choice(game.legal(state)))[0], rng)
    yield state


# Rule 1: the set-up


def test_the_first_decision_is_in_the_wire_format():
    state, _ = script(GAME.start(), [2], [5])
    assert json.dumps(state) == (
        '{"phase": "place", "to_move": 1, "round": 1, "points": [0, 0], "turns": 0, '
        '"board": "Q..............................................................q", '
        '"hands": ["FFSSSSSBBBB", "ffsssssbbbb"], "piece": null, "roll": null}'
    )
    assert GAME.rules == {"rounds": 1, "advantage": "sum", "home_depth": 5, "max_turns": 300}


def test_every_decision_and_the_end_have_just_the_wire_formats_keys():
    for state in random_states(load_game("dinos", {"rounds": 3}), 1):
        assert list(state) == list(position({}))
        assert (state["piece"] is not None) == (state["roll"] is not None) == (state["phase"] == "move")


def test_a_tied_roll_off_is_thrown_again():
    state, events = script(GAME.start(), [3], [3], [6], [1])
    assert (state["phase"], state["to_move"]) == ("place", 0)
    assert events == [{"type": "roll_off", "rolls": [3, 3]}, {"type": "roll_off", "rolls": [6, 1]}]


@pytest.mark.parametrize(("depth", "free"), [(5, 14), (6, 20), (7, 27)])
@pytest.mark.parametrize("seat", [0, 1])
def test_a_home_is_the_diagonals_nearest_the_corner(depth, free, seat):
    game = load_game("dinos", {"home_depth": depth})
    state, _ = script(game.start(), [2 - seat], [1 + seat], game=game)
    home = [at for at in range(1, 63) if abs(14 * seat - at // 8 - at % 8) < depth]
    assert len(home) == free
    assert game.legal(state) == [
        {"place": kind, "at": at} for kind in ("flier", "skilled", "brawler") for at in home
    ]


def test_only_classes_in_hand_go_on_only_free_squares():
    places = [{"place": "flier", "at": 9}, {"place": "skilled", "at": 54}]
    places += [{"place": "flier", "at": 1}, {"place": "brawler", "at": 62}]
    state, _ = script(GAME.start(), [6], [1], *places)
    assert state["hands"] == ["SSSSSBBBB", "ffssssbbb"]
    assert state["board"] == board_of({0: "Q", 1: "F", 9: "F", 54: "s", 62: "b", 63: "q"})
    assert {action["place"] for action in GAME.legal(state)} == {"skilled", "brawler"}
    assert {action["at"] for action in GAME.legal(state)} == {2, 3, 4, 8, 10, 11, 16, 17, 18, 24, 25, 32}


@pytest.mark.parametrize("first", [0, 1])
def test_players_place_in_turns_and_the_roll_offs_winner_moves_first(first):
    state, _ = script(GAME.start(), [2 - first], [1 + first])
    for number in range(22):
        assert (state["phase"], state["to_move"]) == ("place", (first + number) % 2)
        assert GAME.view(state, 0) == GAME.view(state, 1) == state
        state = GAME.after(state, GAME.legal(state)[-1])
    assert (state["phase"], state["to_move"], state["turns"], state["hands"]) == ("pick", first, 0, ["", ""])
    assert sorted(state["board"].replace(".", "")) == sorted("QFFSSSSSBBBBqffsssssbbbb")


# Rules 2 and 3: moving


@pytest.mark.parametrize(("letter", "dice"), [("Q", 2), ("F", 2), ("S", 1), ("B", 1)])
@pytest.mark.parametrize("seat", [0, 1])
def test_each_class_throws_its_movement_dice(letter, dice, seat):
    state = position({20: letter.lower() if seat else letter, 40: "B"}, seat)
    assert GAME.throw(GAME.after(state, {"pick": 20}))[:2] == (seat, dice)


def test_a_piece_walled_in_by_friends_cannot_be_named():
    assert GAME.legal(position({1: "S", 8: "B"})) == [{"pick": 1}, {"pick": 8}]


def test_a_piece_walled_in_by_enemies_can_be_named_and_must_attack():
    assert reachable({1: "s", 8: "b"}, 0, 6, 6) == {1, 8}


def test_a_piece_goes_around_a_friend():
    pieces = {9: "S", 10: "B"}
    assert 11 not in reachable(pieces, 9, 3)
    assert 11 in reachable(pieces, 9, 4)
    assert 18 not in reachable(pieces, 9, 1)
    assert 18 in reachable(pieces, 9, 2)
    assert not {0, 9, 10} & reachable(pieces, 9, 6)


def test_a_piece_stops_on_an_enemy_or_goes_around_it():
    pieces = {9: "S", 10: "b"}
    assert reachable(pieces, 9, 1) == {1, 8, 10, 17}
    assert 11 not in reachable(pieces, 9, 3)
    assert {10, 11} <= reachable(pieces, 9, 4)
    assert script(position(pieces), *move(9, [4], 10))[0]["phase"] == "fight"


def test_steps_do_not_wrap_around_the_edges():
    assert reachable({15: "S"}, 15, 1) == {7, 14, 23}
    assert reachable({56: "S"}, 56, 1) == {48, 57}


def test_moves_match_a_walk_square_by_square():
    def beside(square):
        return [
            other for other in range(64) if abs(other // 8 - square // 8) + abs(other % 8 - square % 8) == 1
        ]

    sides = [beside(square) for square in range(64)]
    for state in (state for seed in range(6) for state in random_states(GAME, seed)):
        board, friends = state["board"], "qfsb" if state["to_move"] else "QFSB"
        if state["phase"] == "pick":
            free = [
                at
                for at in range(64)
                if board[at] in friends and any(board[n] not in friends for n in sides[at])
            ]
            assert GAME.legal(state) == [{"pick": at} for at in free]
        elif state["phase"] == "move":
            ends = set()
            for _ in range(state["roll"]):
                starts = {state["piece"], *(at for at in ends if board[at] == ".")}
                ends |= {n for at in starts for n in sides[at] if board[n] not in friends}
            assert GAME.legal(state) == [{"to": at} for at in sorted(ends)]


def test_a_quiet_move_passes_the_turn():
    rolled, _ = script(position({9: "F"}), {"pick": 9}, [2, 5])
    assert rolled == position({9: "F"}, phase="move", piece=9, roll=7)
    assert GAME.after(rolled, {"to": 27}) == position({27: "F"}, 1, turns=1)


# Rule 4: fights


def chance_that_seat_0_wins(game, fight):
    ends = [(p * q, end) for p, half in game.outcomes(fight) for q, end in game.outcomes(half)]
    settled = [(p, end) for p, end in ends if end != fight]
    return sum(p for p, end in settled if end["board"][10].isupper()) / sum(p for p, _ in settled)


@pytest.mark.parametrize(("advantage", "odds"), [("sum", 0.900), ("highest", 0.694)])
@pytest.mark.parametrize("attacker", [0, 1])
def test_the_odds_of_every_pairing(advantage, odds, attacker):
    game = load_game("dinos", {"advantage": advantage})
    favoured = {"qf", "qs", "qb", "fb", "sf", "bs"}
    for dino in "qfsb":
        for pony in "qfsb":
            pieces = {9 + attacker: dino.upper(), 10 - attacker: pony, 40: "B", 50: "b"}
            fight = game.after(position(pieces, attacker, phase="move", piece=9, roll=1), {"to": 10})
            expected = odds if dino + pony in favoured else 1 - odds if pony + dino in favoured else 0.5
            assert chance_that_seat_0_wins(game, fight) == pytest.approx(expected, abs=0.0005)


def test_a_winning_attacker_takes_the_square():
    state, _ = script(position({9: "S", 10: "f"}), *move(9, [1], 10), [2, 3], [4])
    assert state == position({10: "S"}, 1, turns=1)


def test_a_winning_defender_keeps_the_square():
    state, _ = script(position({9: "S", 10: "f"}, 1), *move(10, [1, 1], 9), [2, 3], [4])
    assert state == position({9: "S"}, 0, turns=1)


def test_with_highest_only_the_better_die_counts():
    game = load_game("dinos", {"advantage": "highest"})
    state, events = script(position({9: "S", 10: "f"}), *move(9, [1], 10), [2, 3], [4], game=game)
    assert state == position({10: "f"}, 1, turns=1)
    assert game.describe(events[-1], NAMES) == (
        "Rex's Non-Armored Dino throws 3 (the better of 2 and 3) "
        "and Dash's Pegasus throws 4: the Pegasus wins."
    )


def test_a_tied_fight_is_thrown_again():
    fight, _ = script(position({9: "S", 10: "f"}), *move(9, [1], 10))
    assert script(fight, [1, 3], [4])[0] == fight


# Rules 5 to 7: the end


@pytest.mark.parametrize("turns", [0, 299])
def test_lone_queens_fight_at_once_even_after_the_last_move(turns):
    state, _ = script(position({1: "s"}, turns=turns), *move(0, [1, 1], 1), [3, 3], [1], [4], [4], [2], [5])
    assert (state["phase"], state["points"], state["turns"]) == ("over", [0, 2], turns + 1)
    assert state["board"] == board_of({63: "q"})


def test_two_pieces_of_one_side_are_no_duel():
    state, events = script(position({62: "S"}), *move(62, [1], 63), [6], [1, 1])
    assert (state["phase"], state["points"]) == ("over", [3, 0])
    assert "duel" not in [event["type"] for event in events]


def test_a_queen_that_attacks_and_loses_loses_the_round():
    state, _ = script(position({1: "s", 30: "b", 40: "B"}), *move(0, [1, 1], 1), [1, 1], [3])
    assert (state["phase"], state["points"], GAME.winner(state)) == ("over", [0, 4], 1)


def test_a_round_that_runs_out_of_moves_scores_nothing():
    state, _ = script(position({9: "S"}, turns=298), *move(9, [1], 10))
    state, events = script(state, *move(63, [1, 1], 62))
    assert state == position({10: "S", 62: "q"}, None, phase="over", turns=300)
    assert GAME.winner(state) is None
    assert (
        GAME.describe(events[-1], NAMES) == "Both queens outlive the last move, and nobody scores in round 1."
    )


def test_the_last_moves_fight_is_fought():
    last = position({62: "S", 30: "b"}, turns=299)
    won, _ = script(last, *move(62, [1], 63), [6], [1, 1])
    lost, _ = script(last, *move(62, [1], 63), [1], [1, 1])
    assert [(state["phase"], state["points"]) for state in (won, lost)] == [
        ("over", [3, 0]),
        ("over", [0, 0]),
    ]


def test_the_long_game_goes_to_points_not_rounds():
    game = load_game("dinos", {"rounds": 3})
    state = position({62: "S", 20: "F", 21: "B", 22: "B", 40: "f"})
    state, _ = script(state, *move(62, [1], 63), [6], [2, 3], game=game)
    assert (state["round"], state["points"], state["board"][63]) == (1, [6, 0], "S")
    for number in (2, 3):
        points = state["points"]
        state, _ = script(state, [1], [2], game=game)
        assert state == script(GAME.start(), [1], [2])[0] | {"round": number, "points": points}
        state = placed(game, state) | {"board": board_of({0: "Q", 1: "q", 30: "B"})}
        state, _ = script(state, *move(1, [1, 1], 0), [1], [2], game=game)
    assert (state["phase"], state["points"], game.winner(state)) == ("over", [6, 4], 0)


def test_all_three_rounds_are_played_and_equal_points_draw():
    game = load_game("dinos", {"rounds": 3, "max_turns": 1})
    state, _ = script(position({9: "S"}, round=2, points=[26, 0]), *move(9, [1], 10), [2], [1], game=game)
    assert (state["phase"], state["round"], state["turns"], state["points"]) == ("place", 3, 0, [26, 0])
    state, _ = script(position({9: "S"}, round=3, points=[5, 5]), *move(9, [1], 10), game=game)
    assert (state["phase"], game.winner(state)) == ("over", None)


# Options


@pytest.mark.parametrize(
    ("option", "values", "message"),
    [
        ("rounds", [0, 2, True, "3", 3.0, None], "must be one of 1, 3"),
        ("advantage", ["lowest", "", 1, None], "must be one of sum, highest"),
        ("home_depth", [4, 8, "5", 5.5, None], "must be a whole number from 5 to 7"),
        ("max_turns", [0, -1, 10_001, True, [300]], "must be a whole number from 1 to 10000"),
        ("depth", [5], "Its options: rounds, advantage, home_depth, max_turns"),
    ],
)
def test_a_bad_option_is_refused_with_the_remedy(option, values, message):
    for value in values:
        with pytest.raises(ArenaError, match=f"{option}.*{message}"):
            load_game("dinos", {option: value})


# Words and tensors


def test_events_and_their_sentences():
    _, opening = script(GAME.start(), [3], [3], [1], [2], {"place": "brawler", "at": 54})
    steps = *move(9, [2], 2), *move(63, [1, 6], 14), *move(2, [5], 14), [4], [1, 3], [1], [2, 2], [6], [5]
    _, ending = script(position({9: "S"}), *steps)
    assert [GAME.describe(event, NAMES) for event in opening + ending] == [
        "Rex throws 3 and Dash throws 3: they throw again.",
        "Rex throws 1 and Dash throws 2: Dash goes first.",
        "Dash places an Earth Pony on 54.",
        "Rex picks the Non-Armored Dino on 9 and throws 2.",
        "Rex's Non-Armored Dino moves from 9 to 2.",
        "Dash picks the Rearing Pony on 63 and throws 7 (1 + 6).",
        "Dash's Rearing Pony moves from 63 to 14.",
        "Rex picks the Non-Armored Dino on 2 and throws 5.",
        "Rex's Non-Armored Dino on 2 attacks Dash's Rearing Pony on 14.",
        "Rex's Non-Armored Dino throws 4 and Dash's Rearing Pony throws 4 (1 + 3): they throw again.",
        "Rex's Non-Armored Dino throws 1 and Dash's Rearing Pony throws 4 (2 + 2): the Rearing Pony wins.",
        "Only Rex's T-Rex and Dash's Rearing Pony are left, so they fight at once.",
        "Rex's T-Rex throws 6 and Dash's Rearing Pony throws 5: the T-Rex wins.",
        "Rex wins round 1 and scores 2 points.",
    ]
    assert ending[-3:] == [
        {"type": "duel", "squares": [0, 14]},
        {
            "type": "fight",
            "squares": [0, 14],
            "classes": ["queen", "queen"],
            "dice": [[6], [5]],
            "results": [6, 5],
            "winner": 0,
        },
        {"type": "round_end", "round": 1, "winner": 0, "points": 2},
    ]


def test_the_picture_numbers_the_squares_and_marks_the_named_piece():
    rows = GAME.picture(position({9: "F", 10: "b"}, phase="move", piece=9, roll=7)).splitlines()
    assert rows[2] == " 8 .   9<F> 10[b] 11 .  12 .  13 .  14 .  15 ."
    assert rows[-1] == "The Pterosaur on 9 has thrown 7."
    assert "to place ffsssssbbbb" in GAME.picture(GAME.start())


@pytest.mark.parametrize(
    ("options", "actions"), [({}, 212), ({"rounds": 3, "home_depth": 7, "max_turns": 20}, 290)]
)
def test_the_encoding_covers_a_game_and_tells_its_states_apart(options, actions):
    game = load_game("dinos", options)
    every = {json.dumps(action) for action in game.every_action()}
    assert len(every) == len(game.every_action()) == actions
    states = list(random_states(game, 2))
    codes = {tuple(game.encode(state, seat)) for state in states for seat in (0, 1)}
    assert len(codes) == 2 * len(states)
    assert all(len(code) == 592 and min(code) >= 0 and max(code) <= 1 for code in codes)
    assert all(json.dumps(action) in every for state in states[:-1] for action in game.legal(state))


# The house bots


def house_bot(name):
    return runpy.run_path(str(BOTS / "dinos" / f"{name}.py"))["decide"]


def choice(name, state):
    return house_bot(name)(Turn(GAME, state["to_move"], state, GAME.legal(state), [], Random(0)))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"rounds": 3, "home_depth": 6, "max_turns": 1},
        {"rounds": 3, "home_depth": 7, "advantage": "highest"},
    ],
)
@pytest.mark.parametrize("names", [("greedy", "expert"), ("expert", "greedy")])
def test_house_bots_finish_under_any_options_and_a_seed_replays(options, names):
    game = load_game("dinos", options)
    first, again = (play(game, [house_bot(name) for name in names], seed=3) for _ in range(2))
    assert first == again
    assert (first.state["phase"], first.state["round"]) == ("over", game.rules["rounds"])


@pytest.mark.parametrize("name", ["greedy", "expert"])
def test_house_bots_try_the_queen_with_a_piece_and_not_with_their_own_queen(name):
    pieces = {1: "B", 8: "B", 55: "S"}
    assert choice(name, position(pieces)) == {"pick": 55}
    assert choice(name, position(pieces, phase="move", piece=55, roll=3)) == {"to": 63}


@pytest.mark.parametrize("name", ["greedy", "expert"])
def test_house_bots_fight_with_the_advantage(name):
    state = position({1: "B", 8: "B", 27: "S", 28: "b", 35: "f"}, phase="move", piece=27, roll=1)
    assert choice(name, state) == {"to": 35}


@pytest.mark.parametrize(
    ("options", "decisions", "board"),
    [({}, 118, "qSSs"), ({"rounds": 3, "advantage": "highest"}, 274, "QSSSSSsbsB")],
)
def test_the_expert_plays_as_it_did_when_its_scores_were_measured(options, decisions, board):
    result = play(load_game("dinos", options), [house_bot("expert")] * 2, seed=1)
    assert (result.decisions, result.state["board"].replace(".", "")) == (decisions, board)


def test_expert_takes_a_piece_out_of_its_hunters_reach():
    assert choice("expert", position({1: "B", 8: "B", 2: "S", 36: "F", 37: "s"})) == {"pick": 36}


def test_expert_attacks_queen_to_queen_only_when_behind():
    rolled = {"phase": "move", "piece": 0, "roll": 12}
    assert choice("expert", position({27: "q", 62: "b", 63: "b"}, **rolled)) == {"to": 27}
    assert choice("expert", position({27: "q", 62: "B", 63: "B"}, **rolled)) != {"to": 27}


def test_expert_closes_the_gap_beside_its_queen_where_greedy_runs_on():
    state = position({1: "S", 4: "B", 5: "B", 16: "S", 26: "q"}, phase="move", piece=16, roll=1)
    assert choice("expert", state) == {"to": 8}
    assert choice("greedy", state) != {"to": 8}
