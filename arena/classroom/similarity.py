"""Finds the pairs of submissions that look copied, and writes them out for a person to read."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from networkx.utils import UnionFind
from numpy.typing import NDArray

from arena.bots.house import MASTER, house_bots, master_files
from arena.classroom.fingerprints import WINDOW, Code, fingerprinted, is_code, source_text
from arena.errors import ArenaError
from arena.games import Game
from arena.play.starters import STARTER_LANGUAGES, starter_files
from arena.site.render import environment, inline_styles
from arena.support.files import read_small, replacing
from arena.support.text import excerpt

K = TypeVar("K")
Sources = Mapping[K, Mapping[str, bytes]]

LEAST_SHARE = 0.4
FEWEST_PRINTS = 30  # A pair needs this many fingerprints in common, which is some five lines.
_MOST_PAIRS_SHOWN = 100  # Only this many pairs have their matching passages shown.
_MOST_PASSAGES_SHOWN = 10
_MOST_LINES_SHOWN = 150


class Span(NamedTuple):
    """A run of lines in one file."""

    path: str
    first: int  # counted from 1
    last: int


@dataclass(frozen=True)
class SimilarPair(Generic[K]):
    """Two submissions that look alike, with the passages that they share."""

    first: K
    second: K
    share: float  # the fraction of one's code that the other has too, whichever way round is larger
    passages: list[tuple[Span, Span]]  # the longest first


def read_given(folder: Path, paths: Sequence[str]) -> dict[str, bytes]:
    """Return the code in the files and folders that every student was given. Paths start from `folder`."""
    files: dict[str, bytes] = {}
    for path in (folder / one.replace("\\", "/") for one in paths):
        found = [one for one in (sorted(path.rglob("*")) if path.is_dir() else [path]) if is_code(one.name)]
        if not (found and path.exists()):
            raise ArenaError(
                f"The scheme says that {path} was given to all, but no code is there. Check the path."
            )
        files |= {str(one): read_small(one) for one in found if one.is_file()}
    return files


def similar_pairs(
    sources: Sources[K], game: type[Game], given: Mapping[str, bytes] | None = None
) -> list[SimilarPair[K]]:
    """Return the pairs that look alike, the most alike first, ignoring the starters and the `given` files.

    A group that all look alike is joined by its closest pairs alone, so there are fewer pairs than students.
    """
    if len(keys := list(sources)) < 2:
        return []
    ignored = _handed_out(game, given)
    codes = [_without(fingerprinted(sources[key]), ignored) for key in keys]
    distinct, groups, pairs = list(map(_distinct, codes)), UnionFind(), []
    for one, other in _candidates(distinct):
        if groups[one] == groups[other]:
            continue
        share = max(_share(codes[one], distinct[other]), _share(codes[other], distinct[one]))
        if share >= LEAST_SHARE:
            groups.union(one, other)
            pairs.append(SimilarPair(keys[one], keys[other], share, _passages(codes[one], codes[other])))
    return sorted(pairs, key=lambda pair: -pair.share)


def _handed_out(game: type[Game], given: Mapping[str, bytes] | None) -> NDArray[np.uint64]:
    """Return the sorted fingerprints of the code that every student had: the starters and `given`."""
    bots = [starter_files(language, game) for language in STARTER_LANGUAGES]
    bots += [{Path(name).name: content} for name, content in (given or {}).items()]
    return np.unique(np.concatenate([fingerprinted(files).prints for files in bots]))


def _without(code: Code, ignored: NDArray[np.uint64]) -> Code:
    return code._replace(prints=code.prints * ~_among(code.prints, ignored))


def _groups(pairs: Sequence[SimilarPair[K]]) -> list[list[K]]:
    """Return the groups of submissions that these pairs join, the largest first."""
    joined = UnionFind()
    for pair in pairs:
        joined.union(pair.first, pair.second)
    return sorted((sorted(group, key=str) for group in joined.to_sets()), key=len, reverse=True)


def house_copies(
    sources: Sources[K], game: type[Game], given: Mapping[str, bytes] | None = None
) -> list[tuple[K, str, float]]:
    """Find the submissions that copy much of a house bot's code, ignoring the starters and the `given` files.

    Return each one's key, the house bot's name, and the share of that bot's code, from 0 to 1, that it has.
    """
    ignored = _handed_out(game, given)
    house = {name: _without(fingerprinted(files), ignored) for name, files in _house_files(game).items()}
    sizeable = {name: code for name, code in house.items() if len(_distinct(code)) >= FEWEST_PRINTS}
    codes = ((key, fingerprinted(sources[key])) for key in sources)
    found = [
        (key, name, _share(theirs, _distinct(code)))
        for key, code in codes
        if code.prints.any()
        for name, theirs in sizeable.items()
    ]
    return sorted((one for one in found if one[2] >= LEAST_SHARE), key=lambda one: -one[2])


def _house_files(game: type[Game]) -> dict[str, dict[str, bytes]]:
    bots = {
        name: {
            str(path.relative_to(bot.parent)): path.read_bytes()
            for path in (bot.rglob("*") if bot.is_dir() else [bot])
            if path.is_file()
        }
        for name, bot in house_bots(game).items()
    }
    master = {name: path.read_bytes() for name, path in master_files(game).items()}
    return bots | ({MASTER: master} if master else {})


def _distinct(code: Code) -> NDArray[np.uint64]:
    return np.unique(code.prints[code.prints != 0])


def _among(prints: NDArray[np.uint64], ordered: NDArray[np.uint64]) -> NDArray[np.bool_]:
    return np.asarray(ordered.take(np.searchsorted(ordered, prints), mode="clip") == prints)


def _candidates(distinct: list[NDArray[np.uint64]]) -> list[tuple[int, int]]:
    """Return the indexes of each pair of submissions that share enough fingerprints for a closer look.

    The most alike come first. `distinct` holds each submission's distinct fingerprints.
    """
    sizes = np.array([len(prints) for prints in distinct])
    order = np.argsort(prints := np.concatenate(distinct), kind="stable")
    owners = np.repeat(np.arange(len(distinct)), sizes)[order]
    _, starts, counts = np.unique(prints[order], return_index=True, return_counts=True)
    shared = zip(starts[counts > 1], counts[counts > 1], strict=True)
    common = np.zeros((len(distinct), len(distinct)), np.int32)
    for group, count in Counter(tuple(owners[at : at + size].tolist()) for at, size in shared).items():
        common[np.ix_(group, group)] += count
    smaller = np.minimum.outer(sizes, sizes)
    ones, others = np.nonzero(np.triu(common >= np.maximum(FEWEST_PRINTS, smaller / 10), 1))
    closest = np.argsort(-common[ones, others] / smaller[ones, others], kind="stable")
    return list(zip(ones[closest].tolist(), others[closest].tolist(), strict=True))


def _share(code: Code, others: NDArray[np.uint64]) -> float:
    """Return the share of a submission's tokens, from 0 to 1, that another submission has too.

    `others` holds the other's fingerprints, sorted.
    """

    def covered(starts: NDArray[np.bool_]) -> int:
        return int(np.count_nonzero(np.convolve(starts, np.ones(WINDOW))))

    return covered(_among(code.prints, others)) / covered(code.prints != 0)


def _passages(first: Code, second: Code) -> list[tuple[Span, Span]]:
    """Return the passages that two submissions share. A passage carries on across small edits."""
    ours, theirs = first.prints.tolist(), second.prints.tolist()
    earliest = {value: place for place, value in reversed(list(enumerate(theirs))) if value}
    runs: list[list[tuple[int, int]]] = []
    for here, value in enumerate(ours):
        if value not in earliest:
            continue
        if (
            runs
            and here - (last := runs[-1][-1])[0] <= 3 * WINDOW
            and value in (ahead := theirs[last[1] + 1 : last[1] + 3 * WINDOW])
        ):
            there = last[1] + 1 + ahead.index(value)
            if (first.files[here], second.files[there]) == (first.files[last[0]], second.files[last[1]]):
                runs[-1].append((here, there))
                continue
        runs.append([(here, earliest[value])])
    runs.sort(key=len, reverse=True)
    runs = [run for run in runs if len(run) >= WINDOW // 2] or runs
    return [(_span(first, run[0][0], run[-1][0]), _span(second, run[0][1], run[-1][1])) for run in runs]


def _span(code: Code, start: int, end: int) -> Span:
    return Span(code.paths[code.files[start]], int(code.lines[start]), int(code.lines[end + WINDOW - 1]))


def write_report(
    sources: Sources[K], labels: Mapping[K, str], game: type[Game], given: Mapping[str, bytes], path: Path
) -> int:
    """Write the page of submissions that look copied, readable only by the user who runs this.

    Return how many cases it lists: groups of look-alikes, and copies of house bots. `labels` names everyone
    who handed in, even if `sources` has no files of theirs.
    """
    pairs, copies = similar_pairs(sources, game, given), house_copies(sources, game, given)
    groups = _groups(pairs)
    shown = (
        (pair, _side_by_side(pair, sources[pair.first], sources[pair.second]))
        for pair in pairs[:_MOST_PAIRS_SHOWN]
    )
    page = environment().get_template("similarity.html")
    parts = page.generate(
        styles=inline_styles(),
        pairs=pairs,
        groups=groups,
        copies=copies,
        shown=shown,
        most_shown=_MOST_PAIRS_SHOWN,
        names={key: excerpt(label) for key, label in labels.items()},
        students=len(labels),
        unread=[key for key in labels if not any(map(is_code, sources.get(key, ())))],
        least_share=LEAST_SHARE,
    )
    with replacing(path, 0o600) as staged, staged.open("w", encoding="utf-8") as file:
        file.writelines(parts)
    return len(groups) + len(copies)


def _side_by_side(
    pair: SimilarPair[K], first: Mapping[str, bytes], second: Mapping[str, bytes]
) -> list[list[tuple[Span, list[str]]]]:
    def quoted(span: Span, files: Mapping[str, bytes]) -> tuple[Span, list[str]]:
        lines = source_text(span.path, files[span.path]).split("\n")[span.first - 1 : span.last]
        return span._replace(path=excerpt(span.path)), [
            excerpt(line, 300) for line in lines[:_MOST_LINES_SHOWN]
        ]

    return [
        [quoted(one, first), quoted(other, second)] for one, other in pair.passages[:_MOST_PASSAGES_SHOWN]
    ]
