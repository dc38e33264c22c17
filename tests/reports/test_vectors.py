"""Test vectors reach every phase, event and ending, in a small file."""

import json
import re
from itertools import pairwise

import pytest

from arena.games import find_game, game_names
from arena.reports import exploration
from arena.reports.vectors import write_vectors
from tests.conftest import ROOT
from tests.replays import PIG

GAMES = {name: find_game(name) for name in game_names()} | {"pig": PIG["GAMES"][0]}
PHASES = {
    "battle": "roll_off throw reroll rethrow fight spend over",
    "diceland": "deal place attack throw choose move over",
    "dinos": "roll_off place pick roll move fight over",
    "pig": "throw choose over",
}
# For each game: why a finished game ended, and how many results (two winners and a draw) each reason allows.
ENDINGS = {
    "battle": (lambda state: "fallen" if min(state["hq"]) <= 0 else "limit", {"fallen": 2, "limit": 3}),
    "diceland": (
        lambda state: "count" if {0, 1} <= set(state["owner"]) else "wiped out",
        {"wiped out": 2, "count": 3},
    ),
    "dinos": (
        lambda state: {63: "duel"}.get(
            state["board"].count("."), "queen" if any(state["points"]) else "limit"
        ),
        {"duel": 2, "queen": 2, "limit": 1},
    ),
    "pig": (lambda state: "goal" if max(state["scores"]) >= 100 else "limit", {"goal": 2, "limit": 3}),
}


def documented_events(name):
    if name == "pig":
        return {"throw", "hold"}
    table = (ROOT / f"docs/games/{name}.md").read_text().partition("| `type` |")[2].partition("\n\n")[0]
    return {word for row in table.splitlines()[2:] for word in re.findall(r"`(\w+)`", row.split("|")[1])}


def steps_in(vector, game):
    """Checks one vector against the rules, and returns the steps that it shows."""
    state = vector["state"]
    if "legal" in vector:
        assert vector["legal"] == game.legal(state) and vector["view"] == game.view(state, state["to_move"])
        steps = [game.apply(state, action) for action in vector["legal"]]
        assert vector["after"] == [after for after, _ in steps]
        return steps
    if "throw" in vector:
        assert [(one["chance"], one["state"]) for one in vector["outcomes"]] == game.outcomes(state)
        return [game.land(state, one["faces"]) for one in vector["outcomes"]]
    assert vector["winner"] == game.winner(state)
    return []


@pytest.mark.parametrize("name", GAMES)
def test_the_default_vectors_reach_every_phase_event_and_ending_in_under_5_mb(name, tmp_path):
    reached = write_vectors(GAMES[name](), path := tmp_path / "vectors.jsonl")
    assert path.stat().st_size < 5_000_000
    vectors = list(map(json.loads, path.read_text().splitlines()))
    assert len(vectors) > 300
    steps = [step for one in vectors for step in steps_in(one, GAMES[name].from_rules(one["rules"]))]

    assert {one["state"]["phase"] for one in vectors} == set(PHASES[name].split()) == set(reached.phases)
    events = {event["type"] for _, happened in steps for event in happened}
    assert events == documented_events(name) == set(reached.events)
    reason, winners = ENDINGS[name]
    endings = {(reason(one["state"]), one["winner"]) for one in vectors if "winner" in one}
    assert {why: sum(other == why for other, _ in endings) for why, _ in endings} == winners


def test_a_number_of_states_gives_whole_games_and_the_same_file_each_time(tmp_path, monkeypatch):
    monkeypatch.setattr(exploration, "SEARCH_STEPS", 1000)
    for name in ("first.jsonl", "second.jsonl"):
        write_vectors(GAMES["pig"](), tmp_path / name, fewest=1500)
    text = (tmp_path / "first.jsonl").read_text()
    assert text == (tmp_path / "second.jsonl").read_text()
    vectors = list(map(json.loads, text.splitlines()))[-1500:]
    for vector, following in pairwise(vectors):
        after = [state for state, _ in steps_in(vector, GAMES["pig"]())] or [GAMES["pig"]().start()]
        assert following["state"] in after
    assert len(vectors) == 1500 and "winner" in vectors[-1]
