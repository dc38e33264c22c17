"""The starter bots, packed for someone who has only a browser."""

import io
import zipfile
from functools import cache

from arena.errors import Refusal
from arena.games import find_game
from arena.play.starters import STARTER_LANGUAGES, main_file, starter_files
from arena.store.contest import Contest

_WITH_A_BROWSER = """
## With only a browser

Change `{main}`. Then zip this folder, and upload it on the contest's Submit page. The report there says
whether it works, and each of its games opens as a replay, with its log. The commands below need Dice Arena
on your own machine.
"""


def starter(contest: Contest, game: str, language: str) -> tuple[str, bytes]:
    """The zip's name, which is too generic to become a bot's, and its content."""
    game = contest.conditions(game).game
    if language not in STARTER_LANGUAGES:
        raise Refusal("not_found", f"There is no such starter. They are in {', '.join(STARTER_LANGUAGES)}.")
    return f"{game}-{language}-starter.zip", _packed(game, language)


@cache
def _packed(game: str, language: str) -> bytes:
    files = starter_files(language, find_game(game))
    steps = _WITH_A_BROWSER.format(main=main_file(language).name)
    files["README.md"] = files["README.md"].replace(b"\n## ", f"{steps}\n## ".encode(), 1)
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in files.items():
            archive.writestr(f"{game}-{language}-starter/{path}", content)
    return packed.getvalue()
