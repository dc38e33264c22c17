"""Games to replay, and a walk through the viewer."""

import runpy
from itertools import pairwise
from pathlib import Path
from random import Random

from msgspec.structs import replace

from arena.games import find_game
from arena.games.table import Table
from arena.records.protocol import Limits
from arena.records.record import Conditions, GameRecord, LogEntry
from arena.records.saved_game import SavedGame, moments

PIG = runpy.run_path(str(Path(__file__).parents[1] / "examples/pig/arena_pig/__init__.py"), run_name=__name__)
GAMES = {  # with the options to try
    "battle": [
        {},
        {"dice": 10, "hq": 100, "max_skirmishes": 3},
        {"dice": 1, "hq": 1, "faces": ["plane", "artillery"]},
    ],
    "diceland": [{}, {"hexes": 36}, {"map": [[-1000 + q, 1000] for q in range(8)]}],
    "dinos": [
        {"home_depth": 7, "advantage": "highest", "max_turns": 80},
        {"rounds": 3, "max_turns": 1},  # a draw
    ],
}
HOSTILE = "</script><img src=x onerror=alert(1)><!--<script>\"'&amp;"

# What the viewer shows at each step, by its own forward button.
WALK = """() => {
  const seen = [], $ = (id) => document.getElementById(id);
  document.body.hidden = true; // or each step would be laid out
  for (;; $("next").click()) {
    const picture = $("board").firstChild;
    seen.push({
      says: $("caption").textContent,
      comment: $("comment").textContent,
      odds: $("odds")?.textContent,
      link: $("link").hash,
      words: picture.ariaLabel ?? picture.textContent,
      better: $("board").querySelectorAll(".replay-better, .better").length,
      marks: $("board").querySelectorAll(".replay-mark").length,
      broken: /NaN|undefined|null|false|Infinity/.test($("stage").innerHTML),
    });
    if ($("next").ariaDisabled === "true") break;
  }
  document.body.hidden = false;
  return seen;
}"""


def played(game, options=None, seed=2, names=("ada", "bob")):
    game = (find_game(game) if isinstance(game, str) else game)(options)
    key, rng, actions = bytes([seed]) * 32, Random(seed), []
    table = Table(game, key)
    while table.state["to_move"] is not None:
        legal = table.game.legal(table.state)
        actions.append(rng.randrange(len(legal)))
        table.act(legal[actions[-1]])
    record = GameRecord(table.game.winner(table.state), actions)
    return SavedGame(Conditions.of(game, Limits(), True), names, key, record)


def short(name, **more):
    return played(
        name, {"battle": {"hq": 2}, "diceland": {"hexes": 12}, "dinos": {"max_turns": 10}}[name], **more
    )


def told(saved, seat=None):
    """Each moment that has events, with its sentence."""
    game, steps = moments(saved)
    for before, step in pairwise(steps):
        events = [event if seat is None else game.view_event(event, seat) for event in step.events]
        if events:
            yield step, " ".join(game.narrate(before.state, event, saved.labels) for event in events)


def forfeited(saved, turns):
    logs = [LogEntry(1, 0, "private log"), LogEntry(1, turns + 1, "private traceback")]
    record = GameRecord(0, saved.record.actions[:turns], reason="crash", detail="private detail", logs=logs)
    return replace(saved, record=record)
