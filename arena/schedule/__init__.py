"""Decides who plays whom: the formats of docs/formats.md, and the series that a tournament's plan leads to."""

from arena.schedule.format import Format
from arena.schedule.gauntlet import Gauntlet
from arena.schedule.knockout import Knockout
from arena.schedule.ladder import Ladder
from arena.schedule.panel import Panel
from arena.schedule.round_robin import RoundRobin
from arena.schedule.swiss import Swiss

FORMATS: dict[str, type[Format]] = {
    kind.name: kind for kind in (RoundRobin, Gauntlet, Panel, Swiss, Knockout, Ladder)
}
