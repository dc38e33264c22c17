"""What `match`, `compare`, `review` and `tournament` say beside their results."""

from arena.analysis.series import has_evaluator
from arena.authoring.observations import Observations
from arena.cli import output
from arena.records.record import Conditions, Extras


def note_missing_evaluator(conditions: Conditions, extras: Extras) -> None:
    if extras.luck and not has_evaluator(conditions.load_game()):
        output.note(f"{conditions.game} has no evaluator, so luck stays in its results.")


def say_metrics(observations: Observations) -> None:
    rows = [
        [
            bot,
            name,
            f"{one.count:,}",
            *(f"{value:,.6g}" for value in (one.total / one.count, one.least, one.most)),
        ]
        for bot, own in observations.metrics.items()
        for name, one in own.items()
    ]
    if rows:
        output.say()
        output.say_table(["Bot", "Metric", "Moves", "Mean", "Least", "Most"], rows, left=["Bot", "Metric"])
