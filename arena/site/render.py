"""The site's Jinja2 environment, and its filters for numbers and words."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.util import cache_from_source
from pathlib import Path

from jinja2 import Environment, FileSystemBytecodeCache, FileSystemLoader, StrictUndefined
from jinja2.bccache import Bucket

from arena.analysis.words import points
from arena.site.charts import shade
from arena.support.resources import TEMPLATES
from arena.support.text import counted

PRODUCT = "Dice Arena"  # the title of a site that has none of its own
_CAUSES = {
    "timeout": "ran out of time",
    "crash": "stopped running",
    "illegal": "chose an illegal action",
    "protocol": "answered out of turn or form",
    "memory": "used too much memory",
    "output": "wrote too much",
}


@cache
def environment() -> Environment:
    """Return the Jinja2 environment that renders every page, with HTML escaping on."""
    made = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    made.filters |= {
        "cause_in_words": cause_in_words,
        "counted": counted,
        "number": number,
        "percent": percent,
        "points": points,
        "duration": duration,
        "shade": shade,
    }
    return made


@contextmanager
def caching_templates(folder: Path) -> Iterator[None]:
    """Cache compiled templates inside the block, as compiling takes longer than the rest of a small site.

    They go beside this module's bytecode, where every results folder finds them, or else in `folder`.
    """
    bytecode = Path(cache_from_source(__file__)).parent
    folder = bytecode if os.access(bytecode, os.W_OK) and not sys.dont_write_bytecode else folder
    folder.mkdir(parents=True, exist_ok=True)
    environment().bytecode_cache = _TemplateCache(str(folder))
    try:
        yield
    finally:
        environment().bytecode_cache = None


@cache
def inline_styles() -> str:
    """Return the site's CSS, for a self-contained page to embed."""
    return "".join((TEMPLATES / "assets" / name).read_text("utf-8") for name in ("theme.css", "site.css"))


def cause_in_words(reason: str) -> str:
    """Say what a bot did to forfeit, as the words that follow its name in a sentence."""
    return _CAUSES.get(reason, "broke a limit")


def number(value: float) -> str:
    """Format a number with thousands separators and at most two decimals."""
    return f"{value:z,.2f}".rstrip("0").rstrip(".")


def percent(share: float) -> str:
    """Format a share as a percentage, without rounding it to 0% or 100%."""
    if 0 < share < 0.01 or 0.99 < share < 1:
        return "<1%" if share < 0.5 else ">99%"
    # The inner rounding removes float error, so that a share and its complement always add up to 100%.
    return f"{round(round(100 * share, 9))}%"


def duration(seconds: float) -> str:
    """Format a time in the largest unit that suits it."""
    for size, unit in ((3600, "h"), (60, "min"), (1, "s"), (1e-3, "ms")):
        if seconds >= size:
            return f"{number(round(seconds / size, 1))} {unit}"
    return f"{seconds * 1e6:.0f} µs"


class _TemplateCache(FileSystemBytecodeCache):
    """A template cache that ignores its own errors, since a failure only costs time."""

    def load_bytecode(self, bucket: Bucket) -> None:
        with suppress(Exception):
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            super().dump_bytecode(bucket)
