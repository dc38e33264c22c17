"""Works out Battle Dice's tables for a set of rule options, and caches them on disk."""

import hashlib
import json
import os
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from arena.games.battle.evaluator.army import Army, Array
from arena.games.battle.evaluator.forecasts import CERTAIN, fight_odds, forecast
from arena.games.battle.evaluator.rerolls import Planner
from arena.games.battle.evaluator.standings import BEST, HABITS, induce, replans
from arena.games.battle.evaluator.styles import KILL_RULES, STYLES, keep_odds, kill_odds

VERSION = 1
# The folder of the standard rules' standings, from training/battle.py. They are half of the work, and small.
READY_MADE = Path(__file__).parent

# These limits keep the work under ten seconds. They are sizes and not times, so that every machine agrees.
_SOLVED_WORK = 220_000_000  # the most work for planning every pair of HQs
_PLAN_OVERHEAD = 20_000  # one plan's work is its lines times its parts, plus this
_OTHER_WORK = 40  # the rest of the tables cost about as much as so many plans
_STYLED_LINES, _STYLED_HQ = 126, 30  # with more lines or a larger HQ, only one style is forecast
_EXACT_LINES = 330  # with more lines, only five margins are forecast


class Tables(NamedTuple):
    """All that the evaluator works out in advance. army.py defines lines, parts, movers and margins."""

    fights: Array  # by mover and other: the margin under best play
    standings: Array  # by stage, under best play: see standings.py
    styled_standings: Array  # the standings for every pair of styles and habits

    # The keeps with the best expected margin.
    first: Array  # the first general's, by line
    blind: Array  # the second general's against a hidden line, by line
    answers: Array  # the second general's, by the line shown and its own line

    # The chance of a decision under each style. Both are empty if only one style is forecast.
    keeps: Array  # by line, part and style
    kills: Array  # by mover, other, unit and rule

    # The forecasts, as forecasts.py describes them.
    knots: Array  # indices of the margins that are forecast. Any other is shared between the nearest two
    thrown: Array
    shown: Array
    final: Array
    first_thrown: Array  # `thrown`, averaged over the second general's line
    second_thrown: Array  # `thrown`, averaged over the first general's line


def is_solved(army: Army, options: Mapping[str, Any]) -> bool:
    """Return whether the rules are small enough to plan rerolls for every pair of HQ strengths.

    If not, rerolls just seek the largest mean lead in dice.
    """
    plans: int = _OTHER_WORK + options["hq"] ** 2 * replans(options["max_skirmishes"])
    return plans * (army.odds.size + _PLAN_OVERHEAD) <= _SOLVED_WORK


def name_for(options: Mapping[str, Any]) -> str:
    """Return the stem of the file names under which the evaluator's tables for these options are kept."""
    key = hashlib.sha256(json.dumps(options, sort_keys=True).encode()).hexdigest()[:24]
    return f"battle-{VERSION}-{key}"


def ready_made_path(options: Mapping[str, Any]) -> Path:
    """Return the shipped file of win chances between skirmishes. Only the standard options have one."""
    return READY_MADE / f"{name_for(options)}.npy"


def work_out(army: Army, options: Mapping[str, Any]) -> Tables:
    """Solve Battle Dice under these rule options, and return all the tables that its evaluator needs."""
    fights = army.solve_fights()
    planner, places = Planner(army, fights), np.arange(len(army.margins))
    plan, answers = planner.plan(army.margins, rounds=3), planner.answers(army.margins)
    knots = places if army.lines <= _EXACT_LINES else army.dice + np.array([-army.dice, -3, 0, 3, army.dice])
    if army.lines <= _STYLED_LINES and options["hq"] <= _STYLED_HQ:
        styles, kills = STYLES, kill_odds(army, fights)
        keeps = np.stack([keep_odds(army, plan, style) for style in styles], axis=-1)
        by_rules = fight_odds(army, kills)[army.bombarded()]
    else:
        styles, kills, keeps = STYLES[:1], np.empty(0), np.empty(0)
        shares = np.stack([np.interp(places, knots, knot) for knot in np.eye(len(knots))], axis=1)
        by_rules = shares.astype(np.float32)[planner.endings][:, :, None, None]

    def fought(first: str, second: str) -> Array:
        return by_rules[:, :, KILL_RULES.index(first), KILL_RULES.index(second)].copy()

    thrown, shown, final = forecast(army, styles, plan, answers, fought)
    first_thrown = np.einsum("b,abc->ac", army.fresh, thrown)
    odds = np.zeros((len(styles), len(styles), len(places)), np.float32)
    odds[..., knots] = (army.fresh @ first_thrown).reshape(len(styles), len(styles), -1) / CERTAIN
    solve = (lambda stakes: planner.plan(stakes).value) if is_solved(army, options) else None
    ready_made = ready_made_path(options)
    return Tables(
        fights=fights,
        standings=np.load(ready_made) if ready_made.exists() else induce(odds[:1, :1], BEST, options, solve),
        styled_standings=induce(odds, HABITS, options),
        first=plan.first,
        blind=plan.blind,
        answers=answers,
        keeps=keeps,
        kills=kills,
        knots=knots,
        thrown=thrown,
        shown=shown,
        final=final,
        first_thrown=first_thrown,
        second_thrown=np.einsum("a,abc->bc", army.fresh, thrown),
    )


def tables_for(army: Army, options: Mapping[str, Any], cache: Path | None) -> Tables:
    """Return the tables from the folder `cache`, or work them out if they are missing or damaged there."""
    if cache is None:
        return work_out(army, options)
    path = cache / f"{name_for(options)}.npz"
    # An archive checks each array's CRC, and damage can raise nearly anything.
    with suppress(Exception), path.open("rb") as file, np.load(file) as stored:
        return Tables(**stored)
    tables = work_out(army, options)
    with suppress(OSError):
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="draft-", dir=cache) as folder:
            draft = Path(folder, path.name)
            np.savez(draft, **tables._asdict())
            os.replace(draft, path)
    return tables
