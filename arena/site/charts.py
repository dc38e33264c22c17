"""Works out the axes, colours and tables of the site's charts. The templates draw them."""

import math
import struct
import zlib
from base64 import b64encode
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from arena.site.paths import Link
from arena.stats.score import Score

GRID_BOTS = 12  # the most rows in a head-to-head table
_PICTURE_BOTS = 500  # the most in its heat map
_SHADES = 4  # on each side of an even score
_LOSS, _EVEN, _WIN = (214, 96, 56), (140, 140, 130), (28, 150, 122)


def shade(score: Score) -> int:
    """Return a score's shade, from 0 (all lost) to 8 (all won). The steps are finest near an even score."""
    edge = 2 * score.share - 1
    return _SHADES + int(math.copysign(round(_SHADES * abs(edge) ** 0.7), edge))


class Axis(NamedTuple):
    """A chart's axis: the range of values that it covers, and its ticks."""

    low: float
    high: float
    ticks: list[float]

    @classmethod
    def over(cls, values: Iterable[float]) -> "Axis":
        """Return an axis that holds all the values with a margin, and has a few round numbers as ticks."""
        values = list(values) or [0.0]
        margin = max((max(values) - min(values)) * 0.06, 0.05)
        low, high = min(values) - margin, max(values) + margin
        power = 10.0 ** math.floor(math.log10((high - low) / 6))
        step = next(power * size for size in (1, 2, 5, 10, 20) if (high - low) / (power * size) <= 8)
        return cls(low, high, [n * step for n in range(math.ceil(low / step), math.floor(high / step) + 1)])

    def at(self, value: float) -> float:
        """Return how far along the axis a value lies, in percent."""
        return round(100 * (value - self.low) / (self.high - self.low), 2)

    def down(self, value: float) -> float:
        """Return how far from the top of a vertical axis a value lies, in percent."""
        return round(100 - self.at(value), 2)


class Grid(NamedTuple):
    """Head-to-head results: a table of the best bots and, if there are more, a heat map of up to 500."""

    bots: Sequence[Link]
    cells: list[list[tuple[Score, str | None]]]  # each a score, and the path of that pairing's page
    picture: str | None  # the heat map, as a data URL
    pictured: int  # the number of bots in it

    @classmethod
    def of(
        cls, bots: Sequence[Link], score: Callable[[int, int], Score], path: Callable[[int, int], str | None]
    ) -> "Grid":
        """Build the grid. `score` and `path` are called with the indices of two bots in `bots`."""
        best, everyone = range(min(len(bots), GRID_BOTS)), range(min(len(bots), _PICTURE_BOTS))
        cells = [[(score(row, column), path(row, column)) for column in best] for row in best]
        if len(everyone) == len(best):
            return cls(bots, cells, None, 0)
        scores = ([score(row, column) for column in everyone] for row in everyone)
        shades = [bytes(shade(cell) + 1 if cell.games else 0 for cell in row) for row in scores]
        return cls(bots[:GRID_BOTS], cells, _png(shades), len(everyone))


def _png(rows: list[bytes]) -> str:
    """Return a heat map as a data URL, with a pixel for each pairing.

    It is translucent, to suit any theme.
    """
    colours = [_EVEN, *[_LOSS] * _SHADES, _EVEN, *[_WIN] * _SHADES]
    opacities = [0, *(40 + 215 * abs(step) // _SHADES for step in range(-_SHADES, _SHADES + 1))]
    chunks = (
        b"IHDR" + struct.pack(">2I5B", len(rows), len(rows), 8, 3, 0, 0, 0),
        b"PLTE" + b"".join(map(bytes, colours)),
        b"tRNS" + bytes(opacities),
        b"IDAT" + zlib.compress(b"".join(b"\0" + row for row in rows)),
        b"IEND",
    )
    framed = ((len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4) for chunk in chunks)
    return "data:image/png;base64," + b64encode(b"\x89PNG\r\n\x1a\n" + b"".join(framed)).decode()
