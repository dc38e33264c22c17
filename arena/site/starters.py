"""Packs the starter bots that a contest offers for download."""

import io
import zipfile
from functools import cache

from arena.games import find_game
from arena.play.starters import STARTER_LANGUAGES, main_file, starter_files

LANGUAGE_TITLES = {
    name: {"cpp": "C++", "javascript": "JavaScript"}.get(name, name.title()) for name in STARTER_LANGUAGES
}
_WITH_A_BROWSER = """
## With only a browser

Change `{main}`. Then zip this folder, and upload it on the contest's Submit page. The report there says
whether it works, and each of its games opens as a replay, with its log. The commands below need Dice Arena
on your own machine.
"""


@cache
def starter_zip(game: str, language: str) -> bytes:
    """Return a starter as a zip. Its files have a fixed date, so that publishing again changes nothing."""
    files = starter_files(language, find_game(game))
    steps = _WITH_A_BROWSER.format(main=main_file(language).name)
    files["README.md"] = files["README.md"].replace(b"\n## ", f"{steps}\n## ".encode(), 1)
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for path, content in files.items():
            archive.writestr(
                zipfile.ZipInfo(f"{game}-{language}-starter/{path}"), content, zipfile.ZIP_DEFLATED
            )
    return packed.getvalue()
