"""The starter bots: the same code for every game, with a README made from the game's rules."""

import json
from pathlib import Path
from random import Random
from string import Template
from typing import Any

from arena.bots.languages import ENTRY_STEMS
from arena.bots.manifest import MANIFEST
from arena.errors import ArenaError
from arena.games import Game
from arena.games.dice import secret_from_seed
from arena.games.table import Table
from arena.records.protocol import Limits, turn_message
from arena.support.resources import BOTS
from arena.support.text import excerpt

STARTER_LANGUAGES = ("python", "javascript", "cpp", "rust", "java", "go")

_STARTERS = BOTS / "starters"
_MOST_SHOWN = 6  # of the legal actions, and of the events


def starter_files(language: str, game: type[Game]) -> dict[str, bytes]:
    folder = main_file(language).parent
    files = {path.name: path.read_bytes() for path in sorted(folder.glob("[!.]*")) if path.is_file()}
    turn = _example_turn(game())
    cut = any(len(turn[key]) > _MOST_SHOWN for key in ("legal", "events"))
    readme = Template((_STARTERS / "README.md").read_text(encoding="utf-8")).substitute(
        title=game.title,
        game=game.name,
        main=main_file(language).name,
        cut=f", with `legal` and `events` cut to {_MOST_SHOWN} items" if cut else "",
        turn=_laid_out(
            turn | {"legal": turn["legal"][:_MOST_SHOWN], "events": turn["events"][-_MOST_SHOWN:]}
        ),
    )
    return files | {MANIFEST: (_STARTERS / MANIFEST).read_bytes(), "README.md": readme.encode()}


def main_file(language: str) -> Path:
    """Return the source file of a language's starter bot that holds its `decide` function."""
    if language not in STARTER_LANGUAGES:
        raise ArenaError(
            f"There is no starter in {excerpt(language, 40)!r}. Choose from {', '.join(STARTER_LANGUAGES)}."
        )
    return next(path for path in (_STARTERS / language).iterdir() if path.stem.lower() in ENTRY_STEMS)


def _example_turn(game: Game) -> dict[str, Any]:
    """Return a turn message to show in a starter's README.

    It is the first in a random game that has several legal actions and some events, or else the last.
    """
    table, rng = Table(game, secret_from_seed(0)), Random(0)
    turn: dict[str, Any] = {"legal": [], "events": []}
    while (seat := table.state["to_move"]) is not None and not (turn["legal"][1:] and turn["events"]):
        legal = table.game.legal(table.state)
        turn = json.loads(turn_message(table, seat, legal, Limits().bank_ms))
        table.act(rng.choice(legal))
    return turn


def _laid_out(value: Any, margin: str = "") -> str:
    """Format a value as indented JSON, keeping each short list or object on one line."""
    flat, deeper = json.dumps(value, ensure_ascii=False), margin + "  "
    if len(margin + flat) <= 90 or not isinstance(value, dict | list):
        return flat
    if isinstance(value, dict):
        parts = [f"{_laid_out(key)}: {_laid_out(part, deeper)}" for key, part in value.items()]
    else:
        parts = [_laid_out(part, deeper) for part in value]
    return f"{flat[0]}\n{deeper}" + f",\n{deeper}".join(parts) + f"\n{margin}{flat[-1]}"
