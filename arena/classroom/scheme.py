"""A marking scheme: the lines that a bot may pass, and the mark that each earns."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import msgspec

from arena.errors import ArenaError
from arena.stats.score import Share
from arena.support.settings import read_settings, setting_key
from arena.support.text import excerpt

Mark = Annotated[float, msgspec.Meta(ge=0, le=10**6)]


class _File(msgspec.Struct, forbid_unknown_fields=True):
    works: Mark = 0
    late: Annotated[float, msgspec.Meta(ge=-(10**6), le=0)] = 0
    beats: dict[str, Any] = {}


class _Step(msgspec.Struct, forbid_unknown_fields=True):
    mark: Mark
    score: Annotated[float, msgspec.Meta(gt=0, lt=1)] = 0.5


class Line(NamedTuple):
    rival: str
    score: float  # that must be passed
    mark: float


class Scheme(NamedTuple):
    works: float
    late: float
    lines: list[Line]

    def mark(self, shares: Mapping[str, Share], is_late: bool) -> float:
        """The highest that it has earned."""
        passed = [
            line.mark
            for line in self.lines
            if line.rival in shares and round(shares[line.rival].score, 4) > line.score
        ]
        return max(0, max([self.works, *passed]) + self.late * is_late)

    def too_near(self, shares: Mapping[str, Share]) -> list[str]:
        """The rivals against whom more games could change the mark."""
        reach = [(line, shares.get(line.rival, Share(0, 0, 1))) for line in self.lines]
        sure = max([self.works, *(line.mark for line, share in reach if share.low > line.score)])
        return list(
            dict.fromkeys(line.rival for line, share in reach if line.mark > sure and share.high > line.score)
        )


def read_scheme(path: Path, rivals: Collection[str]) -> Scheme:
    described, names, lines = read_settings(path, _File), {setting_key(name): name for name in rivals}, []
    for key, given in described.beats.items():
        if key not in names:
            raise ArenaError(
                f"{path}: {excerpt(key, 40)!r} is not a house bot. Choose from {', '.join(rivals)}."
            )
        for one in given if isinstance(given, list) else [given]:
            table = (
                {setting_key(name): value for name, value in one.items()}
                if isinstance(one, dict)
                else {"mark": one}
            )
            try:
                step = msgspec.convert(table, _Step)
            except msgspec.ValidationError:
                raise ArenaError(
                    f"{path}: {key} takes a mark, as in {key} = 60, or a share from 0 to 1 and a mark, "
                    f"as in {key} = {{ score = 0.45, mark = 60 }}. Mend that line."
                ) from None
            lines.append(Line(names[key], step.score, step.mark))
    if not lines and not described.works:
        raise ArenaError(f"{path} gives no marks. Add a [beats] table, with a line such as greedy = 60.")
    return Scheme(described.works, described.late, lines)
