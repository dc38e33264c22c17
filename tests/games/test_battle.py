import json
import pickle
import re
import runpy
from itertools import combinations_with_replacement
from random import Random

import pytest

from arena.bots.house import house_bots
from arena.conformance import CHECKS
from arena.errors import ArenaError
from arena.games.battle import Battle
from arena.games.battle.units import KILLED_BY, RANK, UNITS, in_line
from arena.sdk import Turn, play
from arena.support.resources import rules_page

UNIT = {unit[0]: unit for unit in UNITS}
NO_KILLS = {unit: [] for unit in UNITS}


def line(initials):
    return in_line([UNIT[initial] for initial in initials])


class Script:
    """A game with scripted dice, just after both lines are thrown."""

    def __init__(self, first, second, general=0, hq=None, **options):
        self.game = Battle({"dice": len(first), **options})
        self.state, self.events = self.game.start(), []
        self.state["hq"] = hq or self.state["hq"]
        self.land([6 - 5 * general]).land([3]).throw(first).throw(second)

    def land(self, faces):
        assert self.game.throw(self.state).dice == len(faces)
        self.state, events = self.game.land(self.state, faces)
        self.events += events
        return self

    def throw(self, initials):
        return self.land([RANK[unit] for unit in line(initials)])

    def act(self, **action):
        assert action in self.legal
        self.state, events = self.game.apply(self.state, action)
        self.events += events
        return self

    def keep_both(self):
        return self.act(reroll=[]).act(reroll=[])

    @property
    def legal(self):
        return self.game.legal(self.state)

    def seen_by(self, seat):
        return self.game.view(self.state, seat), [self.game.view_event(event, seat) for event in self.events]


def five_to_one(**settings):
    """Seat 0's tanks kill four grunts; they cannot kill the last die, nor it them."""
    script = Script("ttttt", "ggggc", killed_by={**NO_KILLS, "grunt": [["tank"]]}, **settings).keep_both()
    for _ in range(4):
        script.act(kill="grunt")
    return script


def test_example_artillery_shoots_down_planes_on_both_sides_at_once():
    script = Script("ppaac", "ppatg", general=1).keep_both()
    assert script.state["lines"] == [line("paac"), line("atg")]
    assert script.events[-1]["planes_lost"] == [1, 2]
    assert script.state["to_move"] == 1
    assert script.legal == [{"kill": "cavalry"}, {"kill": "plane"}]


@pytest.mark.parametrize(("spend", "hq"), [("damage", [1, 2]), ("repair", [5, 6])])
def test_example_five_dice_to_one_give_four_points_for_one_purpose(spend, hq):
    script = five_to_one(hq=[1, 6]).act(spend=spend)
    assert script.events[-1] == {"type": spend, "seat": 0, "points": 4}
    assert (script.state["hq"], script.state["skirmish"]) == (hq, 2)


def test_five_against_one_can_be_a_stalemate_under_the_default_table():
    script = Script("ccccc", "ggggc").keep_both()
    fight = {**script.state, "lines": [line("ccccc"), line("gc")], "to_move": 0}
    end = script.game.after(fight, {"kill": "grunt"})
    assert (end["phase"], end["to_move"], end["lines"]) == ("spend", 0, [line("ccccc"), line("c")])


@pytest.mark.parametrize(("rolls", "general"), [([5, 2], 0), ([2, 5], 1), ([4, 4, 6, 6, 1, 2], 1)])
def test_the_higher_throw_leads_and_ties_are_thrown_again(rolls, general):
    game = Battle()
    state = game.start()
    for place, roll in enumerate(rolls):
        assert (state["phase"], game.throw(state).seat) == ("roll_off", place % 2)
        state, _ = game.land(state, [roll])
    assert (state["phase"], state["general"], state["hq"]) == ("throw", general, [6, 6])


def test_each_distinct_reroll_is_offered_once():
    offered = [action["reroll"] for action in Script("ggp", "ttt").legal]
    assert offered == [line(units) for units in ("", "g", "p", "gg", "gp", "ggp")]


@pytest.mark.parametrize(
    ("attackers", "victims"),
    [
        ("g", "g"),
        ("gg", "gca"),
        ("ggg", "gctap"),
        ("c", "ga"),
        ("t", "gc"),
        ("a", "tp"),
        ("p", "cta"),
        ("cc", "ga"),
    ],
)
def test_kill_table(attackers, victims):
    state = {"phase": "fight", "to_move": 0, "lines": [line(attackers), line("gctap")]}
    assert Battle().legal(state) == [{"kill": unit} for unit in line(victims)]


def test_kills_alternate_and_attackers_are_not_used_up():
    script = Script("ggt", "ggt").keep_both()
    for seat, before in [(0, ["ggt", "ggt"]), (1, ["ggt", "gt"]), (0, ["gt", "gt"]), (1, ["gt", "t"])]:
        assert (script.state["to_move"], script.legal) == (seat, [{"kill": "grunt"}])
        assert script.state["lines"] == list(map(line, before))
        script.act(kill="grunt")
    assert script.events[-1] == {"type": "tie"}
    assert (script.state["hq"], script.state["skirmish"], script.state["general"]) == ([6, 6], 2, 1)


def test_a_player_who_cannot_kill_is_skipped():
    script = Script("ccc", "ttt").keep_both()
    for _ in range(3):
        assert script.state["to_move"] == 1
        script.act(kill="cavalry")
    assert (script.state["phase"], script.state["to_move"]) == ("spend", 1)


def test_repair_is_offered_only_below_the_starting_value_and_stops_there():
    assert five_to_one(hq=[6, 3]).legal == [{"spend": "damage"}]
    assert five_to_one(hq=[5, 3]).act(spend="repair").state["hq"] == [6, 3]


@pytest.mark.parametrize(
    ("hq", "limit", "winner"),
    [([1, 4], 9, 0), ([1, 2], 9, 0), ([3, 6], 1, 0), ([1, 6], 1, 1), ([2, 6], 1, None)],
)
def test_endings(hq, limit, winner):
    script = five_to_one(hq=hq, max_skirmishes=limit).act(spend="damage")
    assert script.game.is_over(script.state)
    assert script.game.winner(script.state) == winner


@pytest.mark.parametrize("general", [0, 1])
def test_a_kept_line_stays_hidden_until_the_fight(general):
    lines = ("tt", "cc")
    script = Script(*lines, general=general).act(reroll=[])
    for seat in (0, 1):
        assert script.seen_by(seat)[0]["lines"][seat] == line(lines[seat])
        assert UNIT[lines[1 - seat][0]] not in json.dumps(script.seen_by(seat))
    script.act(reroll=[])
    assert script.seen_by(0)[0]["lines"] == script.seen_by(1)[0]["lines"] == list(map(line, lines))


def test_a_reroll_shows_the_new_line_but_not_what_was_given_up():
    script = Script("tp", "cc").act(reroll=["plane"])
    assert "plane" not in json.dumps(script.seen_by(1))
    view, events = script.throw("g").seen_by(1)
    assert (view["lines"], view["shown"], view["to_move"]) == ([line("gt"), line("cc")], [True, False], 1)
    assert events[-1] == {"type": "reroll", "seat": 0, "dice": 1, "line": line("gt")}
    assert "plane" not in json.dumps(events)
    assert "cavalry" not in json.dumps(script.seen_by(0))


def test_a_sample_can_be_played_on_while_the_enemys_dice_are_in_the_air():
    script = Script("tp", "cc").act(reroll=["plane"])
    guess = script.game.sample(script.seen_by(1)[0], Random(0))
    assert script.game.roll(guess, Random(0))["to_move"] == 1


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"hq": 0}, "hq must be a whole number from 1 to 100; got 0"),
        ({"hq": True}, "hq must be a whole number"),
        ({"dice": 11}, "dice must be a whole number from 1 to 10"),
        ({"max_skirmishes": "9"}, "max_skirmishes must be a whole number"),
        ({"faces": []}, "faces must be a list of 1 to 20 units"),
        ({"faces": ["ninja"]}, "each one of grunt, cavalry"),
        ({"faces": "grunt"}, "faces must be a list"),
        ({"killed_by": {"grunt": []}}, "one entry for each of grunt"),
        ({"killed_by": {**KILLED_BY, "tank": ["plane"]}}, "must give tank a list of up to 20 groups"),
        ({"killed_by": {**KILLED_BY, "tank": [[]]}}, "must give tank"),
        ({"planes": 2}, "no rule option 'planes'. Its options: hq, dice"),
    ],
)
def test_bad_options_are_named(options, complaint):
    with pytest.raises(ArenaError, match=complaint):
        Battle(options)


def test_options_take_any_letter_case_and_survive_pickling():
    game = pickle.loads(pickle.dumps(Battle({"Faces": ["Plane", " GRUNT"], "max-skirmishes": 3})))
    assert (game.rules["faces"], game.rules["max_skirmishes"]) == (["grunt", "plane"], 3)


def test_encoding_is_from_the_seats_own_side():
    script = Script("gg", "tp", general=1, hq=[3, 6])
    mine, theirs = [0.5, 0, 1, 1, *[0] * 8], [1, 0, *[0] * 10]
    assert script.game.encode(script.seen_by(0)[0], 0) == [1, 0, 0, 0, 0, 0.01, *mine, *theirs]


def test_the_rules_page_shows_the_real_defaults_and_sizes():
    page, game = rules_page(Battle).read_text(), Battle()
    assert json.loads(re.findall(r"```json\n(.*?)```", page, re.S)[0]) == game.rules
    assert f"{len(game.every_action())} actions" in page
    assert f"{len(game.encode(game.start(), 0))} numbers" in page


ODD_OPTIONS = [
    {"dice": 1, "hq": 1},
    {"dice": 10, "max_skirmishes": 2},
    {"faces": ["tank"], "max_skirmishes": 3},
    {"dice": 3, "killed_by": NO_KILLS, "max_skirmishes": 5},
]


@pytest.mark.parametrize("options", ODD_OPTIONS[::3])
def test_conforms_under_odd_options(options):
    for check in CHECKS:
        check(Battle(options))


@pytest.fixture(scope="module")
def bots():
    return {
        name: runpy.run_path(str(path / "bot.py" if path.is_dir() else path))
        for name, path in house_bots(Battle).items()
    }


@pytest.mark.parametrize(
    ("strong", "weak", "least"),
    [("greedy", "random", 0.75), ("expert", "random", 0.9), ("expert", "greedy", 0.9)],
)
def test_house_bots_form_a_ladder(bots, strong, weak, least):
    game, pair = Battle(), [bots[strong]["decide"], bots[weak]["decide"]]
    wins = sum(play(game, pair[:: 1 - 2 * (seed % 2)], seed).winner == seed % 2 for seed in range(200))
    assert wins / 200 >= least


@pytest.mark.parametrize("options", ODD_OPTIONS)
def test_house_bots_replay_from_a_seed_under_odd_options(bots, options):
    pair = [bots["expert"]["decide"], bots["greedy"]["decide"]]
    for seats in (pair, pair[::-1]):
        assert play(Battle(options), seats, 5) == play(Battle(options), seats, 5)


def test_experts_fights_agree_with_a_search_of_the_rules(bots):
    game, expert = Battle({"dice": 3}), bots["expert"]
    army = expert["Army"](json.dumps(game.rules))

    def margin(state):
        if state["phase"] != "fight":
            return len(state["lines"][0]) - len(state["lines"][1])
        return (max, min)[state["to_move"]](margin(game.after(state, kill)) for kill in game.legal(state))

    lines = ["".join(units) for units in combinations_with_replacement("acgpt", 3)]
    for first in lines:
        for second in lines:
            assert army.fight(*expert["bombard"](first, second)) == margin(
                Script(first, second).keep_both().state
            )


def test_experts_opening_book_is_what_it_would_work_out(bots):
    army = bots["expert"]["army_of"](Battle())
    assert army.book == bots["expert"]["Plan"](army).book()


@pytest.mark.parametrize(("initials", "hides"), [("ggggc", True), ("aaaaa", False)])
def test_expert_hides_only_a_good_line(bots, initials, hides):
    script = Script(initials, "ggggg")
    turn = Turn(script.game, 0, script.seen_by(0)[0], script.legal, [], Random(0))
    assert (bots["expert"]["decide"](turn) == {"reroll": []}) == hides
