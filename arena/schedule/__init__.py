"""Decides who plays whom: the formats of docs/formats.md, and the series that a plan leads to."""

from arena.schedule.fixed import Gauntlet, Panel, RoundRobin
from arena.schedule.format import Format
from arena.schedule.knockout import Knockout
from arena.schedule.ladder import Ladder
from arena.schedule.swiss import Swiss

FORMATS: dict[str, type[Format]] = {
    kind.name: kind for kind in (RoundRobin, Gauntlet, Panel, Swiss, Knockout, Ladder)
}
