"""Which files in a site's folder the arena wrote. It changes and removes no others."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from arena.support.decoding import decode

LIST = ".arena-files"  # This file lists the arena's files, one a line.
REUSABLE = ".arena-site"  # This file records what each slow page was made from.

# Releases 0.1.0 and 0.2.0 kept no list in results/site/, so their files are known by these names.
_UNLISTED = re.compile(
    r"""index\.html
    | leaderboards/\d+\.(html|json|csv) | bots/\d+-\d+\.html | pairings/t?\d+-\d+-\d+\.html
    | docs/(tutorial|bots|sdk|protocol|ratings|luck|formats)\.html | images/[0-9a-f]{16}\.\w+
    | assets/(icon\.svg | (theme|site|replay)\.css | (site|replay|replay-graph|replay-plain|draw-.+-\d+)\.js)
    """,
    re.VERBOSE,
)
# A user might choose one of these names too, so such a page must also contain the arena's icon link.
_UNLISTED_IF_HEADED = re.compile(r"(tournaments/\d+|replays/\d+|rules/[^/]+)\.html")
_HEADING = b'<link rel="icon" href="../assets/icon.svg">'


def own_files(folder: Path) -> set[str]:
    """Return the relative paths of the files that the arena wrote in `folder`, which must be resolved.

    The list may have come from a shared repository, so it is trusted only for paths that a site could hold.
    """
    if (folder / LIST).is_file():
        return plain(folder, decode((folder / LIST).read_bytes()).splitlines())
    if not (folder / REUSABLE).is_file():
        return set()
    files = (file for pattern in ("*", "*/*") for file in folder.glob(pattern) if file.is_file())
    paths = plain(folder, (str(file.relative_to(folder)) for file in files))
    return {path for path in paths if _is_an_older_releases(folder, path)}


def plain(folder: Path, paths: Iterable[str]) -> set[str]:
    """Keep the paths at which a file can safely be written: inside `folder`, not hidden, and through no link."""
    visible = {
        path: os.path.dirname(path)
        for path in paths
        if path.isprintable() and all(part[:1] not in ("", ".") for part in path.split("/"))
    }
    parents = {
        parent
        for parent in set(visible.values())
        if (folder / parent).resolve() == folder / parent and not (folder / parent).is_file()
    }
    places = {path: os.path.join(folder, path) for path, parent in visible.items() if parent in parents}
    return {path for path, place in places.items() if not (os.path.islink(place) or os.path.isdir(place))}


def _is_an_older_releases(folder: Path, path: str) -> bool:
    if _UNLISTED_IF_HEADED.fullmatch(path):
        return _HEADING in (folder / path).read_bytes()
    return bool(_UNLISTED.fullmatch(path))
