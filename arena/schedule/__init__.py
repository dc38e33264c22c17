"""Tournament formats. docs/formats.md describes them."""

from arena.schedule.format import Format
from arena.schedule.gauntlet import Gauntlet
from arena.schedule.round_robin import RoundRobin

FORMATS: dict[str, type[Format]] = {kind.name: kind for kind in (RoundRobin, Gauntlet)}
