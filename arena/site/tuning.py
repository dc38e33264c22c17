"""Renders the page of `arena tune`, which plots the score against each parameter."""

from typing import NamedTuple

from arena.bots.params import Value, spelt, with_setting
from arena.play.tuning import words
from arena.play.tuning.space import Choices, Dimension
from arena.play.tuning.tuner import Tuning
from arena.site.charts import Axis
from arena.site.render import environment
from arena.stats.wilson import Z_95
from arena.support.resources import TEMPLATES


class PlotPoint(NamedTuple):
    """A point on a plot, with its interval, in percent of the plot's size from the top left."""

    x: float
    y: float
    low: float = 0
    high: float = 0


class Plot(NamedTuple):
    """The plot of the score against one parameter."""

    name: str
    best: str
    default: str
    swing: float  # the gap between the curve's highest and lowest scores
    joined: bool  # whether the values have an order, so that a line joins them
    curve: list[PlotPoint]
    trials: list[tuple[PlotPoint, bool]]  # each with whether it forfeited
    ticks: list[tuple[float, str]]
    marks: dict[str, float]  # the x positions of the best and the default values


def tuning_page(tuning: Tuning) -> str:
    """Render the result of a parameter search as a self-contained page."""
    scores = [one.score for one in tuning.trials] + [one.score for c in tuning.curves.values() for one in c]
    axis = Axis.over(100 * min(max(score, 0), 1) for score in scores)
    plots = [_plot(tuning, one, axis) for one in tuning.task.space]
    return (
        environment()
        .get_template("tuning.html")
        .render(
            tuning=tuning,
            words=words,
            with_setting=with_setting,
            axis=axis,
            plots=sorted(plots, key=lambda plot: -plot.swing),
            theme=(TEMPLATES / "assets/theme.css").read_text(encoding="utf-8"),
        )
    )


def _plot(tuning: Tuning, one: Dimension, axis: Axis) -> Plot:
    def across(value: Value) -> float:
        return round(2 + 96 * one.share_of(value), 2)

    def down(score: float) -> float:
        return min(max(axis.down(100 * score), 0), 100)

    curve, best, default = tuning.curves[one.name], tuning.params[one.name], tuning.task.bot.params[one.name]
    named = one.values if isinstance(one, Choices) else dict.fromkeys(one.at(step / 4) for step in range(5))
    return Plot(
        name=one.name,
        best=spelt(best),
        default=spelt(default),
        swing=max(at.score for at in curve) - min(at.score for at in curve),
        joined=not isinstance(one, Choices),
        curve=[
            PlotPoint(
                across(value), down(score), low=down(score - Z_95 * error), high=down(score + Z_95 * error)
            )
            for value, score, error in curve
        ],
        trials=[(PlotPoint(across(t.setting[one.name]), down(t.score)), t.forfeited) for t in tuning.trials],
        ticks=[(across(value), spelt(value)) for value in named],
        marks={kind: across(at) for kind, at in (("default", default), ("best", best)) if one.holds(at)},
    )
