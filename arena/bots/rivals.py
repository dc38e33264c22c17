"""Notices when a bot's files hold several bots, such as v1.cpp and v2.cpp, and nothing says which is meant.

This is asked only when a bot is read, so that a stored version still builds as it always did.
"""

import posixpath
import re

from arena.bots.languages import SYSTEMS, language_of
from arena.bots.languages.base import Recipe, is_test, likeliest, stem
from arena.bots.leftovers import own_sources
from arena.bots.packages import Listing
from arena.bots.recipes import Recipes
from arena.bots.sources import is_entry_file, is_top_entry_file, is_whole_bot, read_texts


def rival_bots(files: Listing, plan: Recipes) -> list[str]:
    """Return the files between which `plan` could only guess, or none if it is clear what starts the bot."""
    if (plan.entry and any(map(is_top_entry_file, files))) or _follows_a_build_file(plan.ranked[0], files):
        return []
    sources = [path for path in own_sources(files) if not is_test(path)]
    bots = _whole_bots(read_texts(files, sources))
    bots = [path for path in bots if not path.endswith(".ipynb")] or bots  # a script outranks a notebook
    if len(bots) < 2:
        return []
    # An entry file outranks the other programs of its language in its own folder and below.
    first = likeliest([*bots, *filter(is_entry_file, sources)])[0]
    folder = first.removesuffix(posixpath.basename(first))
    outranks_all = all(path.startswith(folder) and language_of(path) is language_of(first) for path in bots)
    return [] if is_entry_file(first) and outranks_all else bots


def _follows_a_build_file(recipe: Recipe, files: Listing) -> bool:
    """Say whether a build file, such as Cargo.toml, decides what a recipe runs."""
    if recipe.build and recipe.runs[0][0] == "python":  # a script is tried before what Make has built
        return False
    build_files = [name for system in SYSTEMS if system.name == recipe.system for name in system.files]
    return any(posixpath.join(recipe.folder, name) in files for name in build_files)


def _whole_bots(texts: dict[str, str]) -> list[str]:
    """Return the source files that could each play, given each file's text. Exact copies count once."""
    words = {path: set(re.findall(r"\w+", code)) for path, code in texts.items()}

    def is_program(path: str) -> bool:
        if (language := language_of(path)) and language.main:
            return bool(language.main.search(texts[path]))
        is_module = any(stem(path) in words[other] for other in texts if other != path)
        return not is_module or is_entry_file(path) or path.endswith(".ipynb")

    by_code = {code: path for path, code in texts.items() if is_whole_bot(code) and is_program(path)}
    return sorted(by_code.values())
