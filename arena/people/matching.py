"""Matches the people in a roster or a download to the competitors who are already stored."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from arena.store.people import Competitor
from arena.support.names import name_key, spellings

_LONGEST_COUNT = 4  # two systems may give a number of this many digits to different people


class UnmatchedPerson(NamedTuple):
    """A person as a roster or a download gives them, before they are matched to a competitor."""

    name: str
    ident: str | None


def in_roster(known: Sequence[Competitor], people: Sequence[UnmatchedPerson]) -> list[Competitor | None]:
    """Return the competitor that each person in a roster is, or None for someone new."""
    pairs = _Pairs(known, people)
    pairs.by(_ident, _ident)
    pairs.by(_ident, _account, _is_no_accident)
    # A roster that is read again lists its namesakes in the same order.
    pairs.by(
        _name, _name, lambda person, one: not (person.ident and (one.ident or one.account)), in_order=True
    )
    pairs.by(
        _spellings, _spellings, lambda person, one: bool(one.system and not (person.ident and one.ident))
    )
    return pairs.found


def in_download(known: Sequence[Competitor], people: Sequence[UnmatchedPerson]) -> list[Competitor | None]:
    """Return the competitor that sent each hand-in, or None. A name with no ID is also tried as an ID."""
    pairs = _Pairs(known, people)
    pairs.by(_ident, _account)
    pairs.by(
        lambda person: [name_key(person.ident or person.name)],
        _ident,
        lambda person, one: not person.ident or (not one.account and _is_no_accident(person, one)),
    )
    pairs.by(_name, _name, lambda person, one: not (person.ident and one.account))
    pairs.by(_spellings, _spellings, lambda person, one: not (one.account if person.ident else one.system))
    return pairs.found


class _Pairs:
    """The matches found so far. No competitor is matched twice, and none is chosen from two that fit."""

    def __init__(self, known: Sequence[Competitor], people: Sequence[UnmatchedPerson]) -> None:
        self._free, self._people = {one.id: one for one in known}, people
        self.found: list[Competitor | None] = [None] * len(people)

    def by(
        self,
        theirs: Callable[[UnmatchedPerson], Iterable[str]],
        ours: Callable[[Competitor], Iterable[str]],
        may_be: Callable[[UnmatchedPerson, Competitor], bool] = lambda *_: True,
        in_order: bool = False,
    ) -> None:
        """Match each unmatched person to a free competitor who shares a key with them and passes `may_be`.

        With `in_order`, namesakes are matched in the order in which they are listed.
        """
        holders, suitors = defaultdict(list), defaultdict(list)
        for one in self._free.values():
            for key in ours(one):
                holders[key].append(one)
        fits = {
            place: sorted({one.id for key in theirs(person) for one in holders[key] if may_be(person, one)})
            for place, person in enumerate(self._people)
            if not self.found[place]
        }
        for place, numbers in fits.items():
            for number in numbers:
                suitors[number].append(place)
        for place, numbers in fits.items():
            free = [number for number in numbers if number in self._free]
            if free and (in_order or len(numbers) == len(suitors[free[0]]) == 1):
                self.found[place] = self._free.pop(free[0])


def _is_no_accident(person: UnmatchedPerson, one: Competitor) -> bool:
    """Say whether a shared ID can be trusted: it is not a short number, or the names agree too."""
    is_count = str(person.ident).isdigit() and len(str(person.ident)) <= _LONGEST_COUNT
    return not is_count or any(
        own in other or other in own for own in _spellings(person) for other in _spellings(one)
    )


def _ident(one: UnmatchedPerson | Competitor) -> list[str]:
    return [name_key(one.ident)] if one.ident else []


def _account(one: Competitor) -> list[str]:
    return [name_key(one.account)] if one.account else []


def _name(one: UnmatchedPerson | Competitor) -> list[str]:
    return [name_key(one.name)]


def _spellings(one: UnmatchedPerson | Competitor) -> set[str]:
    return spellings(one.name)
