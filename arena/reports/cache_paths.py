"""Takes the build cache's folders out of what bots wrote, before anyone else reads it."""

import re
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from arena.records.saved_game import SavedGame

_ANY_FOLDER = r"""(?<![^\s"'(:=])/[^\s"'(:=]*"""  # a cluster's workers have caches of their own
_BOTS_FOLDER = r"bot-[0-9a-f]+-[0-9a-f]+(?:/\./|/|\b)"
_PYTHONS_FOLDER = r"(?:python-[0-9a-f]+/)?lib/python3\.\d+/(?:site-packages/)?"


def hidden_in_text(text: str, build_cache: Path) -> str:
    """Return a text with the cache's folders cut from the paths of bots' files and Python libraries."""
    return _pattern(build_cache).sub("", text)


def hidden_in_game(saved: SavedGame, build_cache: Path) -> SavedGame:
    """Return a game without the cache's folders in its logs or in the account of its forfeit."""
    logs = [entry._replace(text=hidden_in_text(entry.text, build_cache)) for entry in saved.record.logs]
    detail = hidden_in_text(saved.record.detail, build_cache)
    return replace(saved, record=replace(saved.record, logs=logs, detail=detail))


@cache
def _pattern(build_cache: Path) -> re.Pattern[str]:
    parent = f"{re.escape(str(build_cache.resolve()))}|{_ANY_FOLDER}"  # the cache's own path may have spaces
    return re.compile(f"(?:{parent})/(?:{_BOTS_FOLDER}|{_PYTHONS_FOLDER})")
