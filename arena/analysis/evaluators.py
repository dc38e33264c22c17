"""Finds a game's evaluator, which estimates each seat's chance of winning.

A model that was learned in the results folder comes first, then one shipped in the game's plug-in, and then
the evaluator that the game itself defines.
"""

import hashlib
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from arena.errors import ArenaError
from arena.games import Evaluator, Game
from arena.records.record import canonical
from arena.support.resources import LEARNED, shipped_folder

if TYPE_CHECKING:
    from arena.learning.model import Model


def model_name(game: Game) -> str:
    """Return the file name of the model for a game's version and rule options."""
    return f"{game.name}-{game.version}-{hashlib.sha256(canonical(game.options)).hexdigest()[:12]}.npz"


def learned_model(game: Game, results: Path | None) -> bytes | None:
    """Return the model that was learned for these rules, from a results folder or else from the plug-in."""
    for folder in (results and results / LEARNED, shipped_folder(type(game))):
        if folder and (path := folder / model_name(game)).is_file():
            try:
                _parsed(content := path.read_bytes())
            except Exception as error:
                raise ArenaError(
                    f"The evaluator {path} cannot be read ({error}). Delete it, and learn another."
                ) from error
            return content
    return None


def require_learned(master_files: Iterable[str], game: Game) -> None:
    """Raise ArenaError if the house bot `master` plays by learned models, and has none for these rules."""
    models = [name for name in master_files if name.startswith(f"{LEARNED}/")]
    if models and f"{LEARNED}/{model_name(game)}" not in models:
        raise ArenaError("master has not learned these rules.", "learn_these_rules")


def evaluator_from(game: Game, model: bytes | None, cache: Path | None) -> Evaluator | None:
    """Return a learned model's evaluator or, with no model, the game's own."""
    if not model:
        return game.evaluator(cache)
    from arena.learning.model import ModelEvaluator

    return ModelEvaluator(game, _parsed(model))


def find_evaluator(game: Game, cache: Path | None) -> Evaluator | None:
    """Return the evaluator to use for a game, if any. `cache` is the cache in a results folder."""
    return evaluator_from(game, learned_model(game, cache and cache.parent), cache)


def has_own_evaluator(game: Game) -> bool:
    return type(game).evaluator is not Game.evaluator


def has_evaluator(game: Game, results: Path | None) -> bool:
    """Say whether a game has an evaluator, without loading the game's own."""
    return has_own_evaluator(game) or learned_model(game, results) is not None


@lru_cache(maxsize=8)
def _parsed(content: bytes) -> "Model":
    from arena.learning.model import Model  # here, as importing numpy would slow every command

    return Model.from_bytes(content)
