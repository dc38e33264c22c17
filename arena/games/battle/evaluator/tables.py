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
from arena.games.battle.evaluator.rerolls import Planner
from arena.games.battle.evaluator.standings import HABITS, induce, replans
from arena.games.battle.evaluator.styles import STYLES, fight_odds, forecast, kill_odds

VERSION = 1

# Sizes that keep the work under ten seconds. They are not times, so that figures agree on every machine.
_SOLVED_WORK = 220_000_000  # in pairs of a line and a part
_PLAN_OVERHEAD = 20_000  # in the same unit
_STYLED_LINES, _STYLED_HQ = 126, 30
_EXACT_LINES = 330


class Tables(NamedTuple):
    fights: Array  # by mover and other: the margin under best play
    standings: Array  # by stage, under best play: see standings.py
    styled_standings: Array  # the same for every style and habit
    kills: Array  # by mover, other, unit and style: the chance of that kill. Empty if there is one style
    # The keeps with the best expected margin.
    first: Array  # by line
    blind: Array  # by line, against a hidden one
    answers: Array  # by the line shown, and the second general's
    # The odds of each margin: by the first general's line, the second's, their two styles, and knot.
    thrown: Array  # before either has decided
    shown: Array  # once the first general has thrown again
    final: Array  # once both lines are settled
    knots: Array  # places in `Army.margins`. A margin between two knots is shared out between them


def is_solved(army: Army, options: Mapping[str, Any]) -> bool:
    """Whether the rerolls are fitted to every pair of HQs. If not, they seek the best expected margin."""
    plans: int = options["hq"] ** 2 * replans(options["max_skirmishes"])
    return plans * (army.odds.size + _PLAN_OVERHEAD) <= _SOLVED_WORK


def work_out(army: Army, options: Mapping[str, Any]) -> Tables:
    fights = army.solve_fights()
    planner, places = Planner(army, fights), np.arange(len(army.margins))
    plan, answers = planner.plan(army.margins, rounds=3), planner.answers(army.margins)
    knots = places if army.lines <= _EXACT_LINES else army.dice + np.array([-army.dice, -3, 0, 3, army.dice])
    shares = np.stack([np.interp(places, knots, knot) for knot in np.eye(len(knots))], axis=1)
    if army.lines <= _STYLED_LINES and len(army.parts) <= 2 * _STYLED_LINES and options["hq"] <= _STYLED_HQ:
        styles, habits = STYLES, len(HABITS)
        kills = kill_odds(army, fights, styles)
        final = fight_odds(army, kills)[army.bombarded()]
    else:
        styles, habits, kills = STYLES[:1], 1, np.empty(0)
        final = shares.astype(np.float32)[planner.endings][:, :, None, None]
    thrown, shown = forecast(army, styles, plan, answers, final)

    odds = np.zeros((len(styles), len(styles), len(places)), np.float32)
    odds[..., knots] = np.einsum("a,b,abstk->stk", army.fresh, army.fresh, thrown)
    odds /= odds.sum(axis=2, keepdims=True)
    length = {"hq": options["hq"], "skirmishes": options["max_skirmishes"]}
    solve = (lambda stakes: planner.plan(stakes).value) if is_solved(army, options) else None
    return Tables(
        fights=fights,
        standings=induce(odds[:1, :1], habits=1, solve=solve, **length),
        styled_standings=induce(odds, habits=habits, solve=None, **length),
        kills=kills,
        first=plan.first,
        blind=plan.blind,
        answers=answers,
        thrown=thrown,
        shown=shown,
        final=final,
        knots=knots,
    )


def tables_for(army: Army, options: Mapping[str, Any], cache: Path | None) -> Tables:
    """Trouble with the cache only costs time."""
    if cache is None:
        return work_out(army, options)
    key = hashlib.sha256(json.dumps(options, sort_keys=True).encode()).hexdigest()[:24]
    path = cache / f"battle-{VERSION}-{key}.npz"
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
