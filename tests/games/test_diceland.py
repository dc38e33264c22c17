"""Diceland: the tutorial's examples, our rulings, the options, and the house bots."""

import json
import re
import runpy
from operator import itemgetter
from random import Random

import pytest

from arena.bots.house import house_bots
from arena.errors import ArenaError
from arena.games import Throw
from arena.games.dice import secret_from_seed
from arena.games.diceland import Diceland
from arena.games.table import Table
from arena.sdk import Turn, play
from arena.support.resources import rules_page

NAMES = ["Red", "Blue"]
PASS = {"pass": True}


def two_rows(length):
    return [[q, r] for r in (0, 1) for q in range(length)]


EIGHT, TEN, TWELVE = (Diceland({"map": two_rows(length)}) for length in (4, 5, 6))


def board(dice):
    """Reads "a6 b2 .": seat 0's 6, seat 1's 2 and an empty hexagon. A slash only parts the rows."""
    cells = dice.replace("/", " ").split()
    return {
        "owner": [{"a": 0, "b": 1, ".": None}[cell[0]] for cell in cells],
        "pips": [int(cell[1:] or 0) for cell in cells],
    }


def position(dice, phase="attack", to_move=0, **rest):
    usual = {"first": 0, "hands": [[2, 1], [1, 1]], "attack": None, "quiet": 0}
    return {"phase": phase, "to_move": to_move, **board(dice), **usual, **rest}


def attack(game, state, target, attackers, *rolls):
    thrown = game.after(state, {"attack": target, "with": attackers})
    assert game.throw(thrown) == Throw(state["to_move"], len(rolls))
    return game.land(thrown, sorted(rolls))[0]


def deal(game, *hands):
    state = game.start()
    for hand in hands:
        assert game.throw(state).dice == len(hand)
        state = game.land(state, sorted(hand))[0]
    return state


def move(at, to):
    return {"move": at, "to": to}


def random_game(hexes, seed):
    table, rng = Table(Diceland({"hexes": hexes}), secret_from_seed(seed)), Random(seed)
    while table.state["to_move"] is not None:
        table.act(rng.choice(table.game.legal(table.state)))
    return table


# Hands and placement


def test_ten_hexagons_give_each_player_seven_dice():
    assert TEN.throw(TEN.start()) == Throw(0, 7)
    assert TEN.throw(deal(TEN, [1] * 7)) == Throw(1, 7)


@pytest.mark.parametrize(
    ("higher", "lower"),
    [
        ([6, 6, 1, 1, 1, 1], [6, 5, 5, 5, 5, 5]),
        ([6, 5, 5, 1, 1, 1], [6, 5, 4, 4, 4, 4]),
        ([6, 5, 4, 3, 2, 2], [6, 5, 4, 3, 2, 1]),
    ],
)
def test_more_sixes_place_first_then_more_fives_and_so_on(higher, lower):
    for first, hands in enumerate([[higher, lower], [lower, higher]]):
        assert deal(EIGHT, *hands) == position(". " * 8, "place", first, first=first, hands=hands)


def test_identical_hands_are_both_thrown_again():
    assert deal(EIGHT, [6, 4, 4, 3, 2, 1], [6, 4, 4, 3, 2, 1]) == EIGHT.start()


def test_each_distinct_die_may_go_on_each_empty_hexagon():
    state = position("a1 b1 . a1 / b1 a1 b1 .", "place", hands=[[5, 5, 2], [4, 3, 3]])
    assert EIGHT.legal(state) == [{"place": die, "at": at} for die in (5, 2) for at in (2, 7)]
    assert EIGHT.after(state, {"place": 5, "at": 7}) == position(
        "a1 b1 . a1 / b1 a1 b1 a5", "place", 1, hands=[[5, 2], [4, 3, 3]]
    )


@pytest.mark.parametrize(
    ("first", "leftovers", "opener"),
    [(0, [[1, 1], [2, 1]], 1), (1, [[2, 1], [1, 1]], 0), (0, [[2, 2], [3, 1]], 0), (1, [[3, 1], [2, 2]], 1)],
)
def test_higher_leftovers_attack_first_and_a_tie_goes_to_who_placed_first(first, leftovers, opener):
    state = deal(TEN, *([6 if seat == first else 5] * 5 + leftovers[seat] for seat in (0, 1)))
    for at in range(10):
        assert state["to_move"] == (first + at) % 2
        state = TEN.after(state, {"place": 5 if at % 2 else 6, "at": at})
    assert (state["phase"], state["to_move"], state["hands"]) == ("attack", opener, leftovers)


# Attacks


def test_a_player_in_contact_must_attack_alone_or_with_two_dice_side_by_side():
    groups = [[1], [2], [1, 2], [4], [1, 4], [6], [2, 6]]
    state = position("a1 a1 a1 a1 / a1 b1 a1 .")
    assert EIGHT.legal(state) == [{"attack": 5, "with": group} for group in groups]


@pytest.mark.parametrize(
    ("before", "roll", "after"),
    [
        pytest.param("a6 b5", 4, "a4 b1", id="a 6 hits a 5 with a 4"),
        pytest.param("a4 b3", 5, "a3 b3", id="a 4 misses a 3 with a 5"),
        pytest.param("a4 b5", 4, "a4 b1", id="a throw equal to the attacker hits"),
        pytest.param("a4 b3", 3, ". a3", id="a target at 0 is removed"),
        pytest.param("a6 b1", 5, ". a5", id="a target below 0 is removed"),
        pytest.param("a1 b1", 2, ". b1", id="an attacker at 0 is removed"),
    ],
)
def test_one_attack_after_which_no_die_can_move(before, roll, after):
    rest = " b2 a2 / b2 b2 a2 b2"
    assert attack(EIGHT, position(before + rest), 1, [0], roll) == position(after + rest, to_move=1)


COMBINED = json.loads("""
{"phase": "choose", "to_move": 0, "first": 0, "owner": [0, 0, 1, 1, 0, 1, null, 1],
 "pips": [3, 6, 2, 4, 2, 3, 0, 5], "hands": [[2, 1], [1, 1]],
 "attack": {"target": 5, "with": [1, 4], "rolls": [5, 2]}, "quiet": 0}""")


def test_a_combined_attack_offers_each_distinct_throw_to_each_attacker():
    state = position("a3 a6 b2 b4 / a2 b3 . b5")
    assert attack(EIGHT, state, 5, [1, 4], 2, 5) == COMBINED
    assert EIGHT.legal(COMBINED) == [{"use": roll, "on": at} for roll in (5, 2) for at in (1, 4)]
    double = attack(EIGHT, state, 5, [1, 4], 3, 3)
    assert double["attack"]["rolls"] == [3, 3]
    assert EIGHT.legal(double) == [{"use": 3, "on": 1}, {"use": 3, "on": 4}]


@pytest.mark.parametrize(
    ("roll", "at", "after"),
    [
        (2, 4, "a3 a6 b2 b4 / a2 b1 . b5"),
        (2, 1, "a3 a2 b2 b4 / a2 b1 . b5"),
        (5, 4, "a3 a6 b2 b4 / a1 b3 . b5"),
    ],
)
def test_a_combined_attack_uses_exactly_one_throw(roll, at, after):
    assert EIGHT.after(COMBINED, {"use": roll, "on": at}) == position(after, to_move=1)


# Moves


def test_after_the_advance_both_moves_reach_contact_so_there_is_no_pass():
    state = EIGHT.after(COMBINED, {"use": 5, "on": 1})
    assert state == position("a3 . b2 b4 / a2 a5 . b5", "move", attack=COMBINED["attack"])
    assert EIGHT.legal(state) == [move(0, 1), move(4, 1)]
    assert EIGHT.after(state, move(4, 1)) == position("a3 a2 b2 b4 / . a5 . b5", to_move=1)


def test_a_forced_move_must_be_one_that_makes_contact():
    assert EIGHT.legal(position(". a3 . b4 / . . . .", "move")) == [move(1, 2)]


def test_a_die_that_advanced_may_not_move_even_out_of_contact():
    state = attack(TWELVE, position("b1 a6 . . . b2 / . . a1 . . ."), 0, [1], 3)
    assert TWELVE.legal(state) == [move(8, 2), move(8, 3), move(8, 7), move(8, 9), PASS]


def test_a_die_in_contact_may_not_move():
    state = attack(TWELVE, position("a6 b6 . . . . / . . . . . a1"), 1, [0], 3)
    assert TWELVE.legal(state) == [move(11, 5), move(11, 10), PASS]


# Endings


@pytest.mark.parametrize(
    ("before", "roll", "after", "winner"),
    [("a3 b2 a1", 2, ". a2 a1", 0), ("a1 b2 .", 6, ". b2 .", 1)],
)
def test_a_player_without_dice_loses_at_once(before, roll, after, winner):
    state = attack(EIGHT, position(before + " ." * 5), 1, [0], roll)
    assert state == position(after + " ." * 5, "over", None)
    assert EIGHT.winner(state) == winner


def test_the_no_contact_ending():
    state = attack(TWELVE, position("b5 a2 . . . a1 / b3 . . a2 . a1"), 0, [1], 4)
    assert state["pips"][1] == 1
    assert PASS in TWELVE.legal(state)
    state = attack(TWELVE, TWELVE.after(state, move(9, 10)), 1, [0], 3)
    assert TWELVE.legal(state) == [move(6, 0), move(6, 7), PASS]
    for action in TWELVE.legal(state):
        attacked = TWELVE.after(state, action)
        assert (attacked["phase"], attacked["to_move"], attacked["quiet"]) == ("move", 0, 0)
        passed = TWELVE.after(attacked, PASS)
        assert (passed["phase"], passed["to_move"], passed["quiet"]) == ("move", 1, 1)
        for last in TWELVE.legal(passed):
            end = TWELVE.after(passed, last)
            assert (end["phase"], end["quiet"], TWELVE.winner(end)) == ("over", 2, 0)
            assert [end["owner"].count(seat) for seat in (0, 1)] == [3, 2]


def test_a_turn_that_ends_in_contact_is_not_quiet():
    state = position("a1 . b1 . / . . . .", "move", quiet=1)
    assert EIGHT.after(state, move(0, 1)) == position(". a1 b1 . / . . . .", to_move=1, quiet=0)


@pytest.mark.parametrize(
    ("dice", "winner"),
    [("a1 a1 . . . b6", 0), ("a6 . . . b1 b1", 1), ("a2 . . . . b3", 1), ("a3 a1 . . b2 b2", None)],
)
def test_the_count_goes_by_dice_then_by_pips_and_else_is_a_draw(dice, winner):
    end = TWELVE.after(position(dice + " ." * 6, "move", quiet=1), PASS)
    assert TWELVE.is_over(end)
    assert TWELVE.winner(end) == winner


# The field and the options


def test_rules_hold_the_field_and_its_neighbours():
    neighbours = "[[1,4], [0,2,4,5], [1,3,5,6], [2,6,7], [0,1,5], [1,2,4,6], [2,3,5,7], [3,6]]"
    assert EIGHT.rules == {"hexes": 8, "map": two_rows(4), "neighbours": json.loads(neighbours)}


def test_a_given_map_keeps_its_numbering_in_every_game():
    field = [[-q, 7] for q in range(8)]
    game = Diceland({"map": field}).setup(Random(0).randrange)
    assert game.rules["map"] == field
    assert game.rules["neighbours"][:2] == [[1], [0, 2]]


def test_the_same_rules_have_the_same_options():
    assert Diceland().options == Diceland({"hexes": 18, "map": None}).options == {"hexes": 18, "map": None}
    assert Diceland({"Hexes": 8, "MAP": tuple(map(tuple, two_rows(4)))}).options == EIGHT.options


@pytest.mark.parametrize("hexes", range(8, 37, 2))
def test_drawn_fields_vary_and_are_valid_maps(hexes):
    game = Diceland({"hexes": hexes})
    drawn = [game.setup(Random(seed).randrange).rules for seed in range(20)]
    assert len({str(rules["map"]) for rules in drawn}) >= 18
    for rules in drawn:
        assert len(rules["map"]) == hexes
        assert Diceland.from_rules(json.loads(json.dumps(rules))).rules == rules
    assert game.options == Diceland.from_rules(game.rules).options == {"hexes": hexes, "map": None}


SEVEN = two_rows(4)[:7]


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        *(({"hexes": bad}, "even number from 8 to 36") for bad in (6, 9, 38, "18", 18.0, True, None)),
        *(({"map": bad}, "must be a list of hexagons") for bad in ("0,0 1,0 ", 8, {"0": [0, 0]})),
        ({"map": []}, "from 8 to 36, not 0"),
        ({"map": two_rows(3)}, "from 8 to 36, not 6"),
        ({"map": two_rows(19)}, "from 8 to 36, not 38"),
        ({"map": two_rows(5)[:9]}, "even number of hexagons"),
        *(
            ({"map": [*SEVEN, bad]}, "hexagon 7 as [q, r]")
            for bad in ([3], [3, 1, 0], [3, True], [3.0, 1], ["3", 1], "31", None, [3, 1001])
        ),
        ({"map": [*SEVEN, [1, 0]]}, "has [1, 0] twice"),
        ({"map": [*SEVEN, [4, 1]]}, "no path leads from [0, 0] to [4, 1]"),
        ({"map": two_rows(4), "hexes": 10}, "hexes is 10, but map has 8"),
        ({"map": two_rows(4), "Hexes": 18}, "hexes is 18, but map has 8"),
        ({"terrain": True}, "Its options: hexes, map"),
    ],
)
def test_bad_options_are_refused(options, complaint):
    with pytest.raises(ArenaError) as refusal:
        Diceland(options)
    assert complaint in str(refusal.value)


def test_a_game_cannot_start_before_its_field_is_drawn():
    with pytest.raises(ArenaError, match="no field yet"):
        Diceland().start()


@pytest.mark.parametrize(("hexes", "decisions"), [(10, 32), (18, 64), (36, 141)])
def test_random_games_have_the_known_length_and_the_wire_format(hexes, decisions):
    tables = [random_game(hexes, seed) for seed in range(60)]
    states = [state for table in tables for state, _ in table.steps if state["to_move"] is not None]
    assert len(states) / len(tables) == pytest.approx(decisions, rel=0.08)
    assert all(state.keys() == COMBINED.keys() for state in states)
    assert json.loads(json.dumps(states)) == states


# Events, the picture and tensors


@pytest.mark.parametrize(
    ("before", "roll", "event", "ending"),
    [
        ("a6 b5", 4, "hit", "a hit, which leaves the target at 1 and the attacker at 4."),
        ("a4 b3", 5, "miss", "a miss, and the attacker drops to 3."),
        ("a1 b3", 2, "miss", "a miss, and the attacker is removed."),
        ("a6 b3", 5, "capture", "the target is removed, and the attacker advances as a 5."),
    ],
)
def test_an_attack_is_told_with_its_hexagons_and_its_throw(before, roll, event, ending):
    state = position(before + " b2 a2 / b2 b2 a2 b2")
    [told] = EIGHT.land(EIGHT.after(state, {"attack": 1, "with": [0]}), [roll])[1]
    attacker, target = pips = state["pips"][:2]
    assert told == {"type": event, "seat": 0, "from": 0, "target": 1, "roll": roll, "pips": pips}
    assert EIGHT.describe(told, NAMES) == (
        f"Red attacks the {target} on hexagon 1 with the {attacker} on hexagon 0 "
        f"and a throw of {roll}: {ending}"
    )


def test_every_event_has_a_sentence_and_is_on_the_rules_page():
    events = [event for seed in range(30) for _, told in random_game(10, seed).steps for event in told]
    events += EIGHT.land(deal(EIGHT, [1] * 6), [1] * 6)[1]
    assert all(EIGHT.describe(event, NAMES).endswith(".") for event in events)
    section = rules_page(Diceland).read_text(encoding="utf-8").split("## Events")[1].split("\n## ")[0]
    documented = {
        (kind, "type", *re.findall(r"\w+", keys))
        for kinds, keys in re.findall(r"^\| (`.*?) \|(.*?)\|", section, re.MULTILINE)[1:]
        for kind in re.findall(r"\w+", kinds)
    }
    assert {(event["type"], *event) for event in events} == documented


def test_the_loser_is_named_when_wiped_out():
    thrown = EIGHT.after(position("a1 b2" + " ." * 6), {"attack": 1, "with": [0]})
    assert EIGHT.describe(EIGHT.land(thrown, [6])[1][-1], NAMES) == "Red has no dice left on the field."


PICTURE = """\
 .-' '-. .-' '-. .-' '-. .-' '-.
|   0   |   1   |   2   |   3   |
|  [3]  |  [6]  |  (2)  |  (4)  |
 '-. .-' '-. .-' '-. .-' '-. .-' '-.
    |   4   |   5   |   6   |   7   |
    |  [2]  |  (3)  |       |  (5)  |
     '-. .-' '-. .-' '-. .-' '-. .-'
seat 0 [ ]  3 dice on the field; left over: 2, 1
seat 1 ( )  4 dice on the field; left over: 1, 1
Attack on 5 from 1, 4; thrown: 5, 2"""


def test_the_picture_shows_numbers_and_dice_wherever_the_map_lies():
    shifted = Diceland({"map": [[q - 900, r + 31] for q, r in two_rows(4)]})
    assert EIGHT.picture(COMBINED) == shifted.picture(COMBINED) == PICTURE


def test_tensors_fit_every_drawn_field():
    actions, sizes = Diceland({"hexes": 8}).every_action(), set()
    known = set(map(json.dumps, actions))
    assert len(known) == len(actions)
    for table in (random_game(8, seed) for seed in range(15)):
        assert table.game.every_action() == actions
        for state, _ in table.steps:
            numbers = table.game.encode(state, 1)
            sizes.add(len(numbers))
            assert 0 <= min(numbers) <= max(numbers) <= 1
            if state["to_move"] is not None:
                assert known.issuperset(map(json.dumps, table.game.legal(state)))
    assert sizes == {5 * 8 + 28 + 25}


def test_the_encoding_tells_fields_and_seats_apart():
    line = Diceland({"map": [[q, 0] for q in range(8)]})
    assert line.encode(COMBINED, 0) != EIGHT.encode(COMBINED, 0) != EIGHT.encode(COMBINED, 1)


# The house bots

BOTS = {name: runpy.run_path(str(house_bots(Diceland)[name])) for name in ("greedy", "expert")}


@pytest.mark.parametrize("name", BOTS)
@pytest.mark.parametrize("options", [{"hexes": 8}, {"hexes": 36}, {"map": [[q, 0] for q in range(10)]}])
def test_house_bots_play_legally_and_a_seed_replays(name, options):
    bots = [BOTS[name]["decide"], BOTS["greedy"]["decide"]]
    assert play(Diceland(options), bots, 5) == play(Diceland(options), bots, 5)


@pytest.mark.parametrize("name", BOTS)
def test_house_bots_beat_random_play(name):
    bots = [BOTS[name]["decide"], lambda turn: turn.rng.choice(turn.legal)]
    assert sum(play("diceland", bots, seed).winner == 0 for seed in range(10)) >= 8


def test_the_expert_keeps_out_of_reach_when_a_quiet_ending_wins():
    game = Diceland({"map": [[q, 0] for q in range(8)]})
    state = game.start() | {"phase": "move", "to_move": 0}
    del state["pending"]
    state |= {"owner": [0, None, None, 0, None, None, 1, None], "pips": [1, 0, 0, 1, 0, 0, 6, 0]}
    action = BOTS["expert"]["decide"](Turn(game, 0, state, game.legal(state), [], Random(0)))
    assert action != {"move": 3, "to": 4} and {"move": 3, "to": 4} in game.legal(state)


def test_the_experts_own_board_follows_the_rules():
    def signed(state, seat):
        return tuple(
            p if owner == seat else -p for owner, p in zip(state["owner"], state["pips"], strict=True)
        )

    expert = BOTS["expert"]
    for table in (random_game(12, seed) for seed in range(15)):
        game, field = table.game, expert["Field"](table.game.neighbours)
        for state, _ in table.steps:
            seat = state["to_move"]
            if state["phase"] == "attack":
                attacks = [
                    {"attack": at, "with": group} for _, at, group in field.attacks(signed(state, seat))
                ]
                legal = game.legal(state)
                paired = [
                    {"attack": one["attack"], "with": [at]}
                    for one in legal
                    if len(one["with"]) == 2
                    for at in one["with"]
                ]
                assert sorted(attacks, key=str) == sorted(
                    (one for one in legal if one not in paired), key=str
                )
            elif state["phase"] == "move":
                moves = field.forced_moves(signed(state, seat), state["attack"] and state["attack"]["target"])
                legal = game.legal(state)
                forced = [] if {"pass": True} in legal else [(one["move"], one["to"]) for one in legal]
                assert sorted(moves) == sorted(forced)
            elif state["phase"] == "choose":
                for action in game.legal(state):
                    dice = itemgetter(action["on"], state["attack"]["target"])
                    after = dice(signed(game.after(state, action), seat))
                    assert expert["struck"](*dice(signed(state, seat)), action["use"]) == after
