"""Puts a tuning's result into words, for the terminal and for its page."""

import tomli_w

from arena.play.tuning.space import Range
from arena.play.tuning.tuner import Tuning
from arena.support.text import counted


def verdict(tuning: Tuning) -> str:
    if tuning.comparison is None:
        return "equal: no setting did better than the defaults."
    name, score, low, high = tuning.result
    return (
        f"{name}: {tuning.best.label} scores {score:.1%}, between {low:.1%} and {high:.1%}, "
        f"in {counted(tuning.comparison.games, 'new game')} {_against(tuning)}."
    )


def advice(tuning: Tuning) -> str:
    if tuning.result.verdict == "better":
        return "Put this in bot.toml:"
    if tuning.comparison is None:
        return "Keep them, or try wider ranges or more games:"
    return "No gain is proven, so keep the defaults, or try more games. The search's best guess was:"


def at_an_end(tuning: Tuning) -> str:
    """Return a hint to widen a range if the winning value lies at its end, or else an empty string."""
    names = [
        one.name
        for one in tuning.task.space
        if isinstance(one, Range) and tuning.best.setting.get(one.name) in (one.low, one.high)
    ]
    if not names or tuning.result.verdict != "better":
        return ""
    return f"At an end of its range, so a wider one may do better: {', '.join(names)}."


def manifest_lines(tuning: Tuning) -> str:
    return tomli_w.dumps({"params": tuning.params}).rstrip()


def _against(tuning: Tuning) -> str:
    return (
        "that set it beside the defaults on the same field" if tuning.task.field else "against the defaults"
    )
