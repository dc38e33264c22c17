"""All that is worked out once for a set of rule options, and its copy on disk."""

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
# The standard rules' standings come ready made, by training/battle.py: they are half of the work, and small.
READY_MADE = Path(__file__).parent

# Sizes that keep the work under ten seconds. They are not times, so that every machine agrees.
_SOLVED_WORK = 220_000_000  # a plan's work is its lines times its parts,
_PLAN_OVERHEAD = 20_000  # plus this
_OTHER_WORK = 40  # the rest of the tables cost about as much as so many plans
_STYLED_LINES, _STYLED_HQ = 126, 30  # beyond either, there is one style
_EXACT_LINES = 330  # beyond which, not every margin is a knot


class Tables(NamedTuple):
    fights: Array  # by mover and other: the margin under best play
    standings: Array  # by stage, under best play: see standings.py
    styled_standings: Array  # the same for every style and habit

    # The keeps with the best expected margin.
    first: Array  # by line
    blind: Array  # by line, against a hidden one
    answers: Array  # by the line shown, and the second general's

    # The chance of a decision under each style. Empty if there is only one.
    keeps: Array  # by line, part and style
    kills: Array  # by mover, other, unit and rule

    # See forecasts.py.
    knots: Array  # places in `Army.margins`. A margin between two knots is shared out between them
    thrown: Array
    shown: Array
    final: Array
    first_thrown: Array  # `thrown`, when only the first general's line has been
    second_thrown: Array


def is_solved(army: Army, options: Mapping[str, Any]) -> bool:
    """Whether the rerolls are fitted to every pair of HQs. If not, they seek the best expected margin."""
    plans: int = _OTHER_WORK + options["hq"] ** 2 * replans(options["max_skirmishes"])
    return plans * (army.odds.size + _PLAN_OVERHEAD) <= _SOLVED_WORK


def name_for(options: Mapping[str, Any]) -> str:
    key = hashlib.sha256(json.dumps(options, sort_keys=True).encode()).hexdigest()[:24]
    return f"battle-{VERSION}-{key}"


def work_out(army: Army, options: Mapping[str, Any]) -> Tables:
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
    ready_made = READY_MADE / f"{name_for(options)}.npy"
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
    """Trouble with the cache only costs time."""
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
