"""Matches the people in one list to those in another, and says where it cannot be sure.

Two rows are one person if they have the same ID of the same kind and their names agree, or if they have a
name that nobody else in either list has.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from arena.people.roster import Person
from arena.store.people import Competitor
from arena.support.names import name_key, spellings

Doubt = Literal["id and name disagree", "namesakes", "another id"]


class Identity(NamedTuple):
    """The names and IDs by which a person in one list can be recognised in another."""

    names: tuple[str, ...]  # empty for someone who is known only by an ID
    ids: Mapping[str, str]  # by kind: "id", "email", or a course system's name
    name_guessed: bool = False  # whether the names' spelling rests on a guessed encoding

    @classmethod
    def of(cls, one: Person | Competitor, moodle_number: str | None = None) -> "Identity":
        """Return the names and IDs of a roster's person or a stored competitor.

        Moodle numbers people anew for each assignment, so the caller passes `moodle_number`.
        """
        given = {"id": one.ident, "email": one.email, "moodle": moodle_number}
        if one.system and one.account:
            given[one.system] = one.account
        names = [one.name, one.former_name] if isinstance(one, Competitor) else [one.name]
        account = moodle_number or one.account
        return cls(
            tuple(name for name in names if name and not is_placeholder(name, account)),
            {kind: name_key(value) for kind, value in given.items() if value},
            one.name_guessed,
        )


class Matched(NamedTuple):
    """The outcome of looking for one person. People are given by their index in the list searched."""

    found: int | None = None
    doubt: Doubt | None = None
    by_id: tuple[int, ...] = ()  # if there is a doubt, those who have the same ID
    by_name: tuple[int, ...] = ()  # if there is a doubt, those who have the same name


def is_placeholder(name: str, account: str | None) -> bool:
    """Say whether a name only repeats an ID, as a login or Moodle's "Participant 12" does."""
    return bool(account) and account in (name, re.sub(r"^\D+", "", name))


def is_exact(one: Identity, other: Identity) -> bool:
    """Say whether two people share an ID, or a name letter for letter."""
    return bool(one.ids.items() & other.ids.items() or _exact(one) & _exact(other))


def match(
    wanted: Sequence[Identity], known: Sequence[Identity], changeable: Collection[str] = ()
) -> list[Matched]:
    """Look for each person of `wanted` among `known`, and return an outcome for each, in order.

    Two IDs of a `changeable` kind may differ and still be one person's. Differing IDs of any other kind mean
    two people, even if the names agree.
    """
    index = _Index(known)
    outcomes = [index.by_id(one, changeable) for one in wanted]
    taken = {outcome.found for outcome in outcomes}
    for place, one in enumerate(wanted):
        if outcomes[place] == Matched():
            named = tuple(other for other in index.named(one) if other not in taken)
            fitting = tuple(other for other in named if not _ids_differ(one, known[other], changeable))
            doubt: Doubt | None = "namesakes" if fitting else "another id" if named else None
            outcomes[place] = Matched(doubt=doubt, by_name=fitting or named)
    claims = Counter(other for one in outcomes if one.doubt == "namesakes" for other in one.by_name)
    return [
        Matched(one.by_name[0])
        if one.doubt == "namesakes" and len(one.by_name) == claims[one.by_name[0]] == 1
        else one
        for one in outcomes
    ]


class _Index:
    """A list of people, ready to be searched by ID and by name."""

    def __init__(self, known: Sequence[Identity]) -> None:
        self._known = known
        self._ids: dict[tuple[str, str], list[int]] = defaultdict(list)
        self._exact: dict[str, list[int]] = defaultdict(list)
        self._loose: dict[str, list[int]] = defaultdict(list)
        for place, one in enumerate(known):
            for kind_and_value in one.ids.items():
                self._ids[kind_and_value].append(place)
            for key in _exact(one):
                self._exact[key].append(place)
            for key in _loose(one):
                self._loose[key].append(place)

    def named(self, one: Identity) -> list[int]:
        """Return the indexes of the people with `one`'s name, exactly or else ignoring accents and spaces."""
        return _found(self._exact, _exact(one)) or _found(self._loose, _loose(one))

    def by_id(self, one: Identity, changeable: Collection[str]) -> Matched:
        """Look for the person who shares an ID with `one`. The outcome is a doubt if their names disagree."""
        lasting = [item for item in one.ids.items() if item[0] not in changeable]
        holders = sorted({place for item in lasting for place in self._ids.get(item, ())})
        if not holders:  # a changeable ID, such as a family's email address, counts only with the name
            sharing = {place for item in one.ids.items() for place in self._ids.get(item, ())}
            holders = [place for place in sharing if self._agrees(one, place)]
            return Matched(holders[0]) if len(holders) == 1 else Matched()
        if len(agreeing := [place for place in holders if self._agrees(one, place)]) == 1:
            return Matched(agreeing[0])
        return Matched(doubt="id and name disagree", by_id=tuple(holders), by_name=tuple(self.named(one)))

    def _agrees(self, one: Identity, place: int) -> bool:
        """Say whether `one`'s name could be that of the person at index `place`.

        Either name may have more words than the other, such as a middle name.
        """
        ours, theirs = _loose(one), _loose(self._known[place])
        if not self._known[place].names:
            return True
        if named := self.named(one):
            return place in named or not theirs
        return not (ours and theirs) or any(a in b or b in a for a in ours for b in theirs)


def _found(table: Mapping[str, list[int]], keys: Iterable[str]) -> list[int]:
    return sorted({place for key in keys for place in table.get(key, ())})


def _exact(one: Identity) -> set[str]:
    """Return the keys for matching a person's name exactly: each rotation of its words.

    A name from a guessed encoding has them too, as an exact match confirms the guess.
    """
    names = (name_key(name).replace(",", " ").split() for name in one.names)
    return {" ".join(words[start:] + words[:start]) for words in names for start in range(len(words))}


def _loose(one: Identity) -> set[str]:
    """Return the keys for matching a person's name loosely: its spellings without accents.

    A name from a guessed encoding has none, as its letters may be wrong.
    """
    return set() if one.name_guessed else {key for name in one.names for key in spellings(name)}


def _ids_differ(one: Identity, other: Identity, changeable: Collection[str]) -> bool:
    return any(
        other.ids.get(kind, value) != value for kind, value in one.ids.items() if kind not in changeable
    )
