import json
import os
import re
import subprocess
import sys
from random import Random

import pytest

from arena.errors import ArenaError
from arena.sdk import load_game, play
from arena.support.resources import DOCS

GAME = load_game("battle")
STATE = {
    "phase": "reroll",
    "to_move": 1,
    "skirmish": 1,
    "general": 1,
    "hq": [6, 6],
    "lines": [None, ["grunt", "grunt", "tank", "plane", "plane"]],
    "shown": [False, False],
}
TURN = {"type": "turn", "state": STATE, "legal": GAME.legal(STATE), "events": [], "bank_ms": 1500}
END = {"type": "end", "winner": 0, "reason": "rules", "state": STATE, "events": []}
READY = {"ready": True}


def anything(turn):
    return turn.rng.choice(turn.legal)


def start(**changes):
    message = {"type": "start", "protocol": 1, "game": "battle", "seat": 1, "rules": GAME.rules, "seed": 7}
    return message | {"limits": {"move_ms": 50}} | changes


def converse(body, *messages):
    """Runs a bot with this body for `decide` as a process, and returns its answers and the process."""
    source = f"import os\nfrom arena.sdk import run\ndef decide(turn):\n    {body}\nrun(decide)"
    sent = "".join(json.dumps(message) + "\n" for message in messages)
    done = subprocess.run(
        [sys.executable, "-c", source], input=sent, capture_output=True, text=True, timeout=60
    )
    return list(map(json.loads, done.stdout.splitlines())), done


def test_a_seed_settles_a_game():
    results = [play("battle", [anything, anything], seed) for seed in (1, 1, 2)]
    assert results[0] == results[1] != results[2]
    assert GAME.is_over(results[0].state)
    assert results[0].winner == GAME.winner(results[0].state)


def test_play_tells_each_bot_what_its_seat_may_know():
    turns = []
    result = play(
        GAME, [lambda turn, seat=seat: turns.append((seat, turn)) or anything(turn) for seat in (0, 1)]
    )
    assert result.decisions == len(turns)
    assert all(seat == turn.seat == turn.state["to_move"] for seat, turn in turns)
    seat, first = turns[0]
    assert first.state["lines"][1 - seat] is None
    assert {"type": "throw", "seat": 1 - seat, "line": None} in first.events
    assert not any(event["type"] == "roll_off" for _, turn in turns[2:] for event in turn.events)


def test_play_refuses_an_illegal_action():
    with pytest.raises(ValueError, match=r"\{'kill': 'king'\} is not legal"):
        play(GAME, [anything, lambda turn: {"kill": "king"}])


def test_load_game_takes_options_and_names_mistakes():
    assert load_game("Battle", {"hq": 2}).start()["hq"] == [2, 2]
    with pytest.raises(ArenaError, match=r"no game 'chess'.*battle"):
        load_game("chess")


def test_forward_model_from_a_view_to_the_next_decision():
    state = GAME.sample(STATE, Random(0))
    assert len(state["lines"][0]) == 5
    in_the_air = GAME.after(state, {"reroll": ["tank"]})
    assert GAME.is_throw(in_the_air)
    outcomes = GAME.outcomes(in_the_air)
    assert [chance for chance, _ in outcomes] == pytest.approx([2 / 6, 1 / 6, 1 / 6, 1 / 6, 1 / 6])
    assert outcomes[0][1]["lines"][1] == ["grunt", "grunt", "grunt", "plane", "plane"]
    rng = Random(0)
    rolled = [GAME.roll(in_the_air, rng) for _ in range(1200)]
    for chance, outcome in outcomes:
        assert rolled.count(outcome) / 1200 == pytest.approx(chance, abs=0.05)


@pytest.mark.parametrize("name", ["battle", "diceland", "dinos"])
def test_a_playout_ends_the_game_repeats_under_a_seed_and_changes_no_state(name):
    game = load_game(name).setup(Random(0).randrange)
    state = game.roll(game.start(), Random(0))
    before = repr(state)
    ends = [game.playout(state, Random(seed)) for seed in (1, 1, 2)]
    assert all(map(game.is_over, ends))
    assert ends[0] == ends[1] != ends[2]
    assert game.playout(ends[0], Random(3)) == ends[0]
    assert repr(state) == before


@pytest.mark.parametrize("dice", [2, 10])  # Ten dice have too many results to list, so each is thrown.
def test_a_playout_throws_by_the_odds_and_picks_actions_evenly(dice):
    class OneThrow(type(GAME)):
        def land(self, state, faces):
            return {"phase": "pick", "to_move": 0, "faces": list(faces)}, []

        def legal(self, state):
            return [{"pick": number} for number in range(3)]

        def apply(self, state, action):
            return state | action | {"phase": "over", "to_move": None}, []

    game, rng = OneThrow({"dice": dice}), Random(0)
    ends = [game.playout(game.start() | {"phase": "throw"}, rng) for _ in range(6000)]
    assert all(end["faces"] == sorted(end["faces"]) for end in ends)
    faces = [face for end in ends for face in end["faces"]]
    shares = [faces.count(face) / len(faces) for face in range(5)]
    assert shares == pytest.approx([2 / 6, 1 / 6, 1 / 6, 1 / 6, 1 / 6], abs=0.015)
    picks = [end["pick"] for end in ends]
    assert [picks.count(number) / 6000 for number in range(3)] == pytest.approx([1 / 3] * 3, abs=0.02)


def test_run_speaks_the_protocol_and_seeds_each_game():
    messages = start(), TURN, END, {"type": "news"}, start(seed=8, unknown=1), TURN, END
    answers, done = converse("return turn.rng.choice(turn.legal)", *messages)
    chosen = [{"action": Random(seed).choice(TURN["legal"])} for seed in (7, 8)]
    assert answers == [READY, chosen[0], READY, chosen[1]]
    assert (done.returncode, done.stderr) == (0, "")


def test_run_passes_on_the_seat_clock_and_each_games_rules():
    body = "return {'told': [turn.seat, turn.move_ms, turn.bank_ms, turn.game.rules['hq']]}"
    answers, _ = converse(body, start(), TURN, END, start(seat=0, rules=GAME.rules | {"hq": 9}), TURN)
    assert [answer["action"]["told"] for answer in answers[1::2]] == [[1, 50, 1500, 6], [0, 50, 1500, 9]]


def test_printing_is_harmless_even_when_it_looks_like_an_answer():
    body = """print('{"index": 1}'); os.write(1, b'half a line'); return turn.legal[0]"""
    answers, done = converse(body, start(), TURN)
    assert answers == [READY, {"action": {"reroll": []}}]
    assert '{"index": 1}' in done.stderr
    assert "half a line" in done.stderr


def test_an_action_may_hold_numpy_values():
    answers, _ = converse(
        "import numpy; return {'at': numpy.int64(3), 'with': numpy.arange(2)}", start(), TURN
    )
    assert answers[1] == {"action": {"at": 3, "with": [0, 1]}}


@pytest.mark.parametrize(
    ("body", "clue"), [("1 / 0", "ZeroDivisionError"), ("return {1}", "one of turn.legal")]
)
def test_a_bots_mistake_ends_it_with_the_cause_in_its_log(body, clue):
    answers, done = converse(body, start(), TURN)
    assert (answers, done.returncode) == ([READY], 1)
    assert clue in done.stderr


def test_the_sdk_needs_only_the_standard_library():
    script = "import sys; had = set(sys.modules); import arena.sdk as s; s.load_game('battle'); "
    script += "print(*{name.split('.')[0] for name in set(sys.modules) - had} - sys.stdlib_module_names)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["arena"]


def test_the_examples_in_the_manual_run(capsys):
    """A comment at the end of a `print` line gives its output."""
    code = "\n".join(re.findall(r"```python\n(.*?)```", (DOCS / "sdk.md").read_text(), re.S))
    if not os.environ.get("CI"):
        pytest.importorskip("pettingzoo", reason="the manual's last example needs the pettingzoo extra")
    exec(code, {"__name__": "manual"})
    promised = re.findall(r"print\(.*  # (.*)", code)
    assert promised
    assert capsys.readouterr().out.splitlines() == promised


def test_a_bot_that_changes_what_it_is_told_changes_nothing_else():
    def vandal(turn):
        action = json.loads(json.dumps(turn.legal[0]))
        for told in (*turn.legal, *turn.events, turn.state):
            for value in told.values():
                if isinstance(value, list):
                    value.clear()
            told.clear()
        return action

    for game in ("battle", "diceland", "dinos"):
        expected = play(game, [lambda turn: turn.legal[0]] * 2)
        assert play(game, [vandal, vandal]) == expected
