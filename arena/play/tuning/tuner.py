"""Searches for a bot's best setting, and then tests on new dice whether it is a gain."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from arena.bots.params import Params
from arena.play.compare import DEFAULT_MARGIN, Comparison, compare
from arena.play.lookup import Bot
from arena.play.observations import Observations
from arena.play.session import Session
from arena.play.tuning.search import Forfeit, SettingSearch
from arena.play.tuning.space import Dimension
from arena.play.tuning.surface import Estimate, Trial
from arena.stats.sequential import Verdict
from arena.support.progress import Advance


class Task(NamedTuple):
    """What to tune, against whom, and with how many games."""

    bot: Bot
    space: Sequence[Dimension]
    field: Sequence[Bot]
    games: int  # for the search
    max_games: int  # for the comparison


class Tuning(NamedTuple):
    """The result of tuning a bot: the best setting found, and its comparison with the defaults."""

    task: Task
    best: Bot
    games: int
    trials: list[Trial]
    curves: dict[str, list[Estimate]]  # by parameter, with the others at their best
    forfeits: list[Forfeit]  # in the search
    other_forfeits: Observations  # the rivals' in the search, and every bot's in the comparison
    comparison: Comparison | None  # None if the defaults came out best

    @property
    def params(self) -> Params:
        return self.best.params

    @property
    def result(self) -> Verdict:
        return self.comparison.result if self.comparison else Verdict("equal", 0.5, 0.5, 0.5)


def tune(session: Session, task: Task, searched: Advance, compared: Callable[[Comparison], None]) -> Tuning:
    """Search for a bot's best parameter values, and then compare them with its defaults.

    The comparison uses new dice, as the winner of a search owes some of its score to luck.
    """
    search = SettingSearch(session.part("search"), task.bot, task.space, task.field)
    surface, defaults = search.run(task.games, searched), task.bot.params
    setting = surface.best(defaults)
    best = task.bot.set_to({name: value for name, value in setting.items() if value != defaults[name]})
    comparison, proof = None, session.part("proof")
    if best.params != defaults:
        for comparison in compare(proof, best, task.bot, task.field, task.max_games, DEFAULT_MARGIN):
            compared(comparison)
    return Tuning(
        task=task,
        best=best,
        games=search.games,
        trials=search.trials(),
        curves={one.name: surface.along(one, setting) for one in task.space},
        forfeits=search.forfeits(),
        other_forfeits=Observations(proof.observations.forfeits | search.rivals_forfeits()),
        comparison=comparison,
    )
