"""Finds the pairs of submissions that look copied, and writes them out for a person to read."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from arena.classroom.fingerprints import WINDOW, Code, fingerprinted, source_text
from arena.games import Game
from arena.play.starters import STARTER_LANGUAGES, starter_files
from arena.site.render import environment, inline_styles
from arena.support.files import replacing
from arena.support.resources import MASTER, house_bots, master_files
from arena.support.text import excerpt

K = TypeVar("K")
Sources = Mapping[K, Mapping[str, bytes]]

LEAST_SHARE = 0.4
FEWEST_PRINTS = 30  # in common: some five lines
_MOST_PAIRS_SHOWN = 100  # with their passages
_MOST_PASSAGES_SHOWN = 10
_MOST_LINES_SHOWN = 150


class Span(NamedTuple):
    path: str
    first: int  # lines, counted from 1
    last: int


@dataclass(frozen=True)
class Pair(Generic[K]):
    first: K
    second: K
    share: float  # of one student's own code that the other has too, for whichever has the larger share
    passages: list[tuple[Span, Span]]  # the longest first


def similar_pairs(sources: Sources[K], game: type[Game]) -> list[Pair[K]]:
    """The most alike first. Each student's files are asked for once, and not kept."""
    if len(keys := list(sources)) < 2:
        return []
    codes = _own([fingerprinted(sources[key]) for key in keys], game)
    pairs = []
    for one, other in _candidates(codes):
        first, second = codes[one], codes[other]
        if (share := max(_share(first, second), _share(second, first))) >= LEAST_SHARE:
            pairs.append(Pair(keys[one], keys[other], share=share, passages=_passages(first, second)))
    return sorted(pairs, key=lambda pair: -pair.share)


def house_copies(sources: Sources[K], game: type[Game]) -> list[tuple[K, str, float]]:
    """Who has much of a house bot's code, which bot's, and how much of it. Anyone can read theirs."""
    house = {name: fingerprinted(files) for name, files in _house_files(game).items()}
    telling = {name: code for name, code in house.items() if len(_distinct(code)) >= FEWEST_PRINTS}
    codes = ((key, fingerprinted(sources[key])) for key in sources)
    found = [
        (key, name, _share(theirs, code))
        for key, code in codes
        if code.prints.any()
        for name, theirs in telling.items()
    ]
    return sorted((one for one in found if one[2] >= LEAST_SHARE), key=lambda one: -one[2])


def _own(codes: list[Code], game: type[Game]) -> list[Code]:
    """Without what the class was given, and what over a quarter of it, and over three students, have."""
    prints, holders = np.unique(np.concatenate([_distinct(code) for code in codes]), return_counts=True)
    aside = np.union1d(_given_prints(game), prints[holders > max(3, len(codes) // 4)])
    return [code._replace(prints=code.prints * ~_among(code.prints, aside)) for code in codes]


@cache
def _given_prints(game: type[Game]) -> NDArray[np.uint64]:
    return np.concatenate([fingerprinted(files).prints for files in _given(game)])


def _given(game: type[Game]) -> Iterator[dict[str, bytes]]:
    for language in STARTER_LANGUAGES:
        yield starter_files(language, game)
    yield from _house_files(game).values()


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


def _candidates(codes: list[Code]) -> list[tuple[int, int]]:
    """The pairs with enough fingerprints in common to be worth a closer look."""
    distinct = [_distinct(code) for code in codes]
    sizes = np.array([len(prints) for prints in distinct])
    order = np.argsort(prints := np.concatenate(distinct), kind="stable")
    owners = np.repeat(np.arange(len(codes)), sizes)[order]
    _, starts, counts = np.unique(prints[order], return_index=True, return_counts=True)
    shared = zip(starts[counts > 1], counts[counts > 1], strict=True)
    common = np.zeros((len(codes), len(codes)), np.int32)
    for group, count in Counter(tuple(owners[at : at + size].tolist()) for at, size in shared).items():
        common[np.ix_(group, group)] += count
    return [
        (one, int(other))
        for one, row in enumerate(common)
        for other in np.flatnonzero(row >= np.maximum(FEWEST_PRINTS, np.minimum(sizes, sizes[one]) / 10))
        if one < other
    ]


def _share(code: Code, other: Code) -> float:
    def covered(starts: NDArray[np.bool_]) -> int:
        return int(np.count_nonzero(np.convolve(starts, np.ones(WINDOW))))

    return covered(_among(code.prints, _distinct(other))) / covered(code.prints != 0)


def _passages(first: Code, second: Code) -> list[tuple[Span, Span]]:
    """Follows both texts for as long as they keep in step, across small edits."""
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
    pairs: Sequence[Pair[K]],
    sources: Sources[K],
    labels: Mapping[K, str],
    path: Path,
    copies: Sequence[tuple[K, str, float]] = (),
) -> None:
    """One page that needs no other file. It holds students' code, so only its owner may read it."""
    shown = (
        (pair, _side_by_side(pair, sources[pair.first], sources[pair.second]))
        for pair in pairs[:_MOST_PAIRS_SHOWN]
    )
    page = environment().get_template("similarity.html")
    parts = page.generate(
        styles=inline_styles(),
        pairs=pairs,
        copies=copies,
        shown=shown,
        most_shown=_MOST_PAIRS_SHOWN,
        names={key: excerpt(label) for key, label in labels.items()},
        students=len(sources),
        least_share=LEAST_SHARE,
    )
    with replacing(path, 0o600) as draft, draft.open("w", encoding="utf-8") as file:
        file.writelines(parts)


def _side_by_side(
    pair: Pair[K], first: Mapping[str, bytes], second: Mapping[str, bytes]
) -> list[list[tuple[Span, list[str]]]]:
    def quoted(span: Span, files: Mapping[str, bytes]) -> tuple[Span, list[str]]:
        lines = source_text(span.path, files[span.path]).split("\n")[span.first - 1 : span.last]
        return span._replace(path=excerpt(span.path)), [
            excerpt(line, 300) for line in lines[:_MOST_LINES_SHOWN]
        ]

    return [
        [quoted(one, first), quoted(other, second)] for one, other in pair.passages[:_MOST_PASSAGES_SHOWN]
    ]
