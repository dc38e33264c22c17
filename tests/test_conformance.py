"""Holds every version of every registered game to the conformance suite and to its stored playthrough.

To write the playthrough of a new game or version: python tests/test_conformance.py
That never replaces a file, since a released version's playthrough must not change.
"""

import hashlib
import json
import random
import textwrap
from array import array
from pathlib import Path

import pytest

from arena.conformance import CHECKS
from arena.errors import ArenaError
from arena.games import Evaluator, Game, Option, Swing, Throw, game_names, whole_number
from arena.games.dice import derive, secret_from_seed
from arena.games.registry import game_versions
from arena.games.table import Table

GAMES = [game for name in game_names() for game in game_versions(name).values()]
OURS = [game for game in GAMES if game.__module__.startswith("arena.")]
CHECK = {check.__name__: check for check in CHECKS}


def label(game):
    return f"{game.name}-{game.version}"


def playthrough_file(game):
    return Path(__file__).with_name("playthroughs") / f"{label(game)}.txt"


def playthrough(game):
    """Some games, as a word for each decision: the action's index, and a digest of all that followed."""
    lines, decisions, seed = [], 0, 0
    while seed < 3 or decisions < 500:
        key, words = secret_from_seed(seed), []
        table = Table(game(), key)
        lines.append(f"seed {seed}, rules {digest(table.game.rules)}")
        while table.state["to_move"] is not None:
            legal = table.game.legal(table.state)
            index = int.from_bytes(derive(key, "choice", len(words))) % len(legal)
            table.act(legal[index])
            seen = [(table.game.view(table.state, seat), table.news(seat)) for seat in (0, 1)]
            words.append(f"{index}:{digest([legal, seen])}")
        lines += [*textwrap.wrap(" ".join(words), 110), f"winner {table.game.winner(table.state)}", ""]
        decisions, seed = decisions + len(words), seed + 1
    return lines[:-1]


def digest(value):
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:4]


@pytest.mark.parametrize("check", CHECK)
@pytest.mark.parametrize("game", GAMES, ids=label)
def test_game_conforms(game, check):
    CHECK[check](game())


@pytest.mark.parametrize("game", OURS, ids=label)
def test_game_plays_as_it_did(game):
    path = playthrough_file(game)
    assert path.exists(), "write it with: python tests/test_conformance.py"
    assert playthrough(game) == path.read_text().splitlines(), "a change of rules needs a new version"


def test_every_stored_version_is_still_registered():
    assert set(playthrough_file(OURS[0]).parent.glob("*.txt")) <= set(map(playthrough_file, OURS))


class Guess(Game):
    """A sound game to break: seat 1 throws a die in secret, and seat 0 wins by naming it."""

    name, version, title, summary = "guess", 1, "Guess", "Name the hidden die."
    declared_options = (Option("sides", 6, "Sides of the die", whole_number(2, 6)),)

    def start(self):
        return {"phase": "throw", "to_move": None, "die": 0, "guess": 0}

    def throw(self, state):
        return Throw(1, 1, tuple(range(1, self.options["sides"] + 1)))

    def land(self, state, faces):
        return {**state, "phase": "guess", "to_move": 0, "die": faces[0]}, [{"die": faces[0]}]

    def legal(self, state):
        return Guess.every_action(self)

    def apply(self, state, action):
        return {**state, **action, "phase": "over", "to_move": None}, [action]

    def winner(self, state):
        return int(state["guess"] != state["die"])

    def describe(self, event, names):
        return f"{names[0]} guesses." if "guess" in event else f"{names[1]} throws."

    def view(self, state, seat):
        return {**state, "die": None} if seat == 0 and state["phase"] == "guess" else state

    def view_event(self, event, seat):
        return {"die": None} if seat == 0 and "die" in event else event

    def sample(self, view, rng):
        return view if view["die"] is not None else {**view, "die": rng.randint(1, self.options["sides"])}

    def every_action(self):
        return [{"guess": face} for face in range(1, self.options["sides"] + 1)]

    def encode(self, view, seat):
        return [(view["die"] or 0) / 6]


class LoadedThrow(Throw):
    def odds(self):
        return [(0.5 if face == 6 else 0.1, (face,)) for face in self.faces]


def apply_in_place(self, state, action):
    state.update(action, phase="over", to_move=None)
    return state, []


def view_with_a_hint(self, state, seat):
    view = Guess.view(self, state, seat)
    return {**view, "high": state["die"] > 3} if view["die"] is None else view


def hidden_for_ever(self, state, seat):
    return {**state, "die": None}


def ending_with(**changes):
    return lambda self, state, action: ({**Guess.apply(self, state, action)[0], **changes}, [])


class Hunch(Evaluator):
    version = 1

    def estimate(self, states):
        self.seen = states[0]
        return [(state.get("die") or 3) / 6 for state in states]


def judged_by(**changes):
    return {"evaluator": lambda self, cache=None: type("Judge", (Hunch,), changes)(self)}


BROKEN = {
    "declaration_is_sound": [
        ("title", {"title": None}),
        ("changes its default", {"declared_options": (Option("sides", 6, "", str),)}),
    ],
    "random_play_ends": [
        ("has not ended", {"apply": lambda self, state, action: (state, [])}),
        ("has not ended", {"land": lambda self, state, faces: (state, [])}),
        ("`legal` is empty", {"legal": lambda self, state: []}),
        ("`winner` must", {"winner": lambda self, state: True}),
        ("None at the end", {"apply": ending_with(to_move=0)}),
        ("0, 1 or None", {"apply": ending_with(to_move=2)}),
        ("needs `phase`", {"start": lambda self: {}}),
        ("a list of events", {"land": lambda self, state, faces: state}),
        ("needs a seat", {"throw": lambda self, state: Throw(2)}),
        ("must return a `Throw`", {"throw": lambda self, state: (1, 1, (1, 2))}),
        ("`faces` must be a tuple", {"throw": lambda self, state: Throw(1, 1, 6)}),
        ("`faces` must be a tuple", {"throw": lambda self, state: Throw(1, 1, [1, 2])}),
        ("`faces` must be a tuple", {"throw": lambda self, state: Throw(1, 1, ())}),
        (r"IndexError.* \(test_conformance.py, line", {"winner": lambda self, state: random.choice([])}),
    ],
    "only_listed_actions_apply": [
        ("twice.*order of a list", {"legal": lambda self, state: [{"guess": [1, 2]}, {"guess": [2, 1]}]}),
        ("twice; list each one once", {"legal": lambda self, state: [{"guess": 1}, {"guess": 1}]}),
        ("not legal", {"after": lambda self, state, action: self.apply(state, action)[0]}),
        ("is not `apply`", {"after": lambda s, state, a: Game.after(s, state, a) | {1: 1}}),
        (
            r"TypeError.* in apply \(test_conformance.py, line",
            {"legal": lambda self, state: [{"guess": 1}, 7]},
        ),
    ],
    "states_never_change": [
        ("in place", {"apply": apply_in_place}),
        ("in place", {"view_event": lambda self, event, seat: event.update(die=None) or event}),
    ],
    "everything_survives_json": [
        ("JSON changes", {"apply": ending_with(pair=(1, 2))}),
        ("JSON changes", {"apply": ending_with(by_seat={0: 1})}),
        ("not JSON serializable", {"apply": ending_with(seen={1})}),
    ],
    "records_replay": [
        ("another game", {"land": lambda self, state, faces: Guess.land(self, state, [random.random()])}),
    ],
    "bots_can_rebuild_the_rules": [
        ("other rules", {"from_rules": classmethod(lambda cls, rules: cls({"sides": 2}))}),
        ("plays differently", {"rules": {"sides": 6}, "setup": lambda self, below: type(self)({"sides": 2})}),
    ],
    "samples_fit_the_view": [
        ("must fill in", {"sample": Game.sample}),
        ("changes with what is hidden", {"view": view_with_a_hint}),
    ],
    "secrets_stay_hidden": [
        ("events tell seat 0", {"view_event": Game.view_event}),
        ("events tell seat 0", {"apply": lambda self, state, action: (state, [{"hint": state["die"] > 3}])}),
        ("`legal` tells", {"legal": lambda self, state: [{"guess": state["die"]}]}),
        ("hide nothing", {"view": hidden_for_ever, "view_event": lambda self, event, seat: {}}),
    ],
    "dice_are_fair": [
        ("stated odds", {"throw": lambda self, state: LoadedThrow(1)}),
        ("sum to 1", {"outcomes": lambda self, state: Game.outcomes(self, state)[1:]}),
        ("what the dice do", {"outcomes": lambda self, state: [(1.0, self.land(state, [6])[0])]}),
    ],
    "events_read_as_sentences": [
        ("a sentence", {"describe": lambda self, event, names: ""}),
        ("TypeError", {"describe": lambda self, event, names: f"Under {event.get('die', 0) + 1}."}),
        ("`picture`", {"picture": lambda self, view: None}),
    ],
    "encoding_is_consistent": [
        ("numbers of `encode`", {"encode_array": lambda self, view, seat: array("d", [1, 1])}),
        ("lacks a legal action", {"every_action": lambda self: [{"guess": 1}]}),
        ("twice", {"every_action": lambda self: Guess.every_action(self) * 2}),
        ("with the set-up", {"setup": lambda self, below: type(self)({"sides": 2})}),
        ("from 0 to 1", {"encode": lambda self, view, seat: [view["guess"]]}),
        ("as many numbers", {"encode": lambda self, view, seat: [0.0] * len(view["phase"])}),
        ("no tensor encoding", {"encode": Game.encode}),
    ],
    "evaluations_are_sound": [
        ("a version", judged_by(version=None)),
        ("from 0 to 1", judged_by(estimate=lambda self, states: [2] * len(states))),
        ("what else it is asked", judged_by(estimate=lambda self, states: [1 / len(states)] * len(states))),
        ("a chance for each action", judged_by(action_values=lambda self, views: [[0.5]] * len(views))),
        ("`kind`", judged_by(kind=lambda self, view: None)),
        ("in place", judged_by(kind=lambda self, view: self.seen.update(x=1) or "")),
    ],
    "luck_has_no_bias": [
        ("not the mean", judged_by(means=lambda self, throws: [0.9] * len(throws))),
        ("one for each throw", judged_by(swings=lambda self, path: [])),
        ("came later", judged_by(swings=lambda self, path: [Swing(0.5, 1 / len(path))])),
        ("mean luck is not 0", judged_by(swings=lambda self, path: [Swing(0.5, path[1]["die"] / 6)])),
    ],
}


@pytest.mark.parametrize("check", CHECK)
def test_check_passes_a_sound_game_and_fails_broken_ones(check, monkeypatch):
    monkeypatch.setattr("arena.conformance._LONGEST_GAME", 5000)
    CHECK[check](Guess())
    CHECK[check](type("Judged", (Guess,), judged_by())())
    for complaint, changes in BROKEN[check]:
        with pytest.raises(ArenaError, match=f"^Broken fails {check}: .*{complaint}") as caught:
            CHECK[check](type("Broken", (Guess,), changes)())
        assert "\n" not in str(caught.value)


def test_a_playthrough_notices_a_change_in_the_order_of_actions():
    backwards = type("Backwards", (Guess,), {"legal": lambda self, state: self.every_action()[::-1]})
    assert playthrough(backwards) != playthrough(Guess) == playthrough(Guess)


if __name__ == "__main__":
    for new in OURS:
        if not playthrough_file(new).exists():
            playthrough_file(new).write_text("\n".join(playthrough(new)) + "\n")
            print("wrote", playthrough_file(new))
