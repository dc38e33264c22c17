"""Finds the student or team that each hand-in belongs to. If that is unclear, the teacher is to decide."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from arena.classroom.class_list import Classmate
from arena.classroom.download import HandIn
from arena.errors import ArenaError
from arena.people import enrolment
from arena.people.matching import Identity, Matched, is_exact, match
from arena.people.roster import Person
from arena.store import people as stored
from arena.store.database import Connection
from arena.store.people import Competitor
from arena.support.names import checked_person, folded, name_key, nearest_name

_LOGINS = ("blackboard", "github")  # the systems whose IDs are usernames, which a roster may give too


class Ownership(NamedTuple):
    """The student or team that a hand-in belongs to, or else the doubt and its possible owners.

    People are given by competitor id.
    """

    owner_id: int | None = None  # the student or their team
    sender_id: int | None = None  # the student who sent it, unless it came under the team's name
    handed_in: datetime | None = None  # as the roster gives it
    doubt: str = ""
    candidates: tuple[int, ...] = ()


def find_owners(
    sql: Connection, classmates: Sequence[Classmate], hand_ins: Sequence[HandIn]
) -> tuple[list[Classmate], list[Ownership]]:
    """Return the class, with any senders who are surely new added to it, and each hand-in's ownership."""
    senders = {_sender_key(one): one for one in hand_ins}
    finder = _OwnerFinder(sql, classmates)
    found = dict(zip(senders, finder.find(list(senders.values())), strict=True))
    return finder.classmates, [found[_sender_key(one)] for one in hand_ins]


def _sender_key(hand_in: HandIn) -> tuple[str, str | None, str]:
    return hand_in.system, hand_in.ident, name_key(hand_in.name)


class _OwnerFinder:
    """Matches one download's senders to a class."""

    def __init__(self, sql: Connection, classmates: Sequence[Classmate]) -> None:
        self._sql, self.classmates = sql, list(classmates)
        self._everyone = {one.id: one for one in stored.every_competitor(sql)}
        self._teams: dict[str, set[int]] = {}
        for team in (self._everyone[one.team_id] for one in classmates if one.team_id):
            for name in filter(None, (team.name, team.former_name)):
                self._teams.setdefault(folded(name), set()).add(team.id)
        self._holders = {item: one for one in classmates for item in one.identity.ids.items()}

    def find(self, senders: Sequence[HandIn]) -> list[Ownership]:
        logins = {name_key(one.name) for one in senders if one.system == "github"}
        found = {place: self._as_team(one) for place, one in enumerate(senders)}
        singles = [place for place, ownership in found.items() if ownership is None]
        identities = [self._identity(senders[place]) for place in singles]
        outcomes = match(identities, [one.identity for one in self.classmates])
        taken = {outcome.found for outcome in outcomes}
        absent = [
            one for place, one in enumerate(self.classmates) if place not in taken and one.person.listed
        ]
        # The shortest names go first, so that LOGIN is in the class before LOGIN-1 is looked at.
        ordered = sorted(
            zip(singles, identities, outcomes, strict=True),
            key=lambda one: self._matching_order(senders[one[0]]),
        )
        outsiders = self._known_outside_class(identities)
        for place, identity, outcome in ordered:
            sender = senders[place]
            if outcome.found is not None:
                if not is_exact(identity, self.classmates[outcome.found].identity):
                    _check_none_is_misread(sender, absent)
                found[place] = self._as_student(sender, outcome.found)
            else:
                doubtful = self._as_doubtful(sender, identity, outcome, absent, logins)
                found[place] = doubtful or self._as_newcomer(sender, outsiders[singles.index(place)])
        return [ownership for ownership in found.values() if ownership]

    @staticmethod
    def _matching_order(sender: HandIn) -> int:
        return len(sender.name) if sender.system == "github" else 0

    def _as_team(self, sender: HandIn) -> Ownership | None:
        """Return the ownership of a hand-in that has a team's name on it, or None if it has not."""
        key = folded(sender.name)
        # Moodle gives a group's own number, and Canvas the ID of one of its members.
        holder = self._holders.get((sender.system, name_key(sender.ident or "")))
        if key not in self._teams or (holder and sender.system in _LOGINS):
            return None
        others = [one for one in self.classmates if key in map(folded, one.identity.names)]
        others += [holder] if holder and sender.system == "canvas" else []
        if len(candidates := self._teams[key] | {one.owner_id for one in others}) > 1:
            doubt = "It has a team's name, but its name or ID also fits someone outside that team."
            return Ownership(doubt=doubt, candidates=tuple(sorted(candidates)))
        times = [one.handed_in for one in self.classmates if one.team_id in candidates and one.handed_in]
        return Ownership(candidates.pop(), handed_in=times[0] if len(set(times)) == 1 else None)

    def _identity(self, sender: HandIn) -> Identity:
        identity = Identity.of(self._person(sender))
        if sender.system == "folder":  # a file may be named after its author's ID
            held = [
                kind for kind in ("id", "email", *_LOGINS) if (kind, name_key(sender.name)) in self._holders
            ]
            return Identity((), dict.fromkeys(held, name_key(sender.name))) if held else identity
        login = name_key(sender.ident or "")
        holder = self._holders.get(("id", login))
        if sender.system in _LOGINS and holder and sender.system not in holder.identity.ids:
            return identity._replace(ids={**identity.ids, "id": login})
        return identity

    def _person(self, sender: HandIn) -> Person:
        name = sender.name
        if sender.system == "moodle":  # Before version 4.1, Moodle files a group's work as GROUP-NAME.
            cuts = (dash for dash in re.finditer("-", name) if folded(name[: dash.start()]) in self._teams)
            name = next((name[dash.end() :] for dash in cuts), name)
        try:
            name = checked_person(name, "")
        except ArenaError:
            name = nearest_name(name)
        # Canvas's code for an anonymous hand-in stands for no user.
        account = None if sender.system == "canvas" and sender.ident == sender.name else sender.ident
        return Person(name, system=sender.system, account=account, name_guessed=sender.name_guessed)

    def _as_student(self, sender: HandIn, place: int) -> Ownership:
        one, account = self.classmates[place], self._person(sender).account
        self.classmates[place] = one._replace(account=one.account or account)
        if account and sender.system != "moodle" and not one.person.account:
            stored.change_competitor(self._sql, one.person, system=sender.system, account=account)
        return Ownership(one.owner_id, one.person.id, one.handed_in)

    def _as_doubtful(
        self, sender: HandIn, identity: Identity, outcome: Matched, absent: list[Classmate], logins: set[str]
    ) -> Ownership | None:
        """Return the doubt for which an unmatched hand-in must wait for the teacher to name its owner.

        Return None if its sender is surely not in the class.
        """
        if outcome.doubt:
            fitting = [self.classmates[place] for place in (*outcome.by_id, *outcome.by_name)]
            doubt = {
                "id and name disagree": "Its ID and its name do not belong to the same student.",
                "namesakes": "Its name is not unique in the class.",
                "another id": "The student of that name has another ID. Is the roster this assignment's?",
            }[outcome.doubt]
            candidates = tuple(sorted({one.owner_id for one in fitting}))
            handed_in = fitting[0].handed_in if outcome.by_id and len(fitting) == 1 else None
            return Ownership(handed_in=handed_in, doubt=doubt, candidates=candidates)
        if sender.system == "github" and (first := re.sub(r"-\d\d?$", "", name_key(sender.name))):
            holders = [one for one in self.classmates if first in one.identity.ids.values()]
            if holders or (first in logins and first != name_key(sender.name)):
                doubt = f"It may be a second repository of {first}, or a student's whose login ends so."
                return Ownership(doubt=doubt, candidates=tuple(one.owner_id for one in holders))
        if all(sender.system in identity.ids.keys() & one.identity.ids.keys() for one in absent):
            return None
        _check_none_is_misread(sender, absent)
        misread = " The download's file names are not UTF-8, and may be misread." * sender.name_guessed
        return Ownership(doubt=f"Nobody on the roster has that name.{misread}")

    def _known_outside_class(self, identities: list[Identity]) -> list[Competitor | None]:
        """Return, for each sender, the stored person outside this class who matches them, or None."""
        inside = {one.person.id for one in self.classmates}
        rest = [one for one in self._everyone.values() if not (one.is_team or one.id in inside)]
        outcomes = match(identities, [Identity.of(one) for one in rest])
        return [None if outcome.found is None else rest[outcome.found] for outcome in outcomes]

    def _as_newcomer(self, sender: HandIn, known: Competitor | None) -> Ownership:
        person = self._person(sender)
        one = (
            enrolment.set_team(self._sql, known, None, None)
            if known
            else enrolment.add_sender(self._sql, person)
        )
        self.classmates.append(Classmate(one, Identity.of(person), account=person.account))
        return Ownership(one.id, one.id)


def _check_none_is_misread(sender: HandIn, absent: list[Classmate]) -> None:
    """Stop if a hand-in could be that of a student whose name was read in a guessed encoding."""
    for one in (one for one in absent if one.identity.name_guessed):
        raise ArenaError(
            f"The roster is not UTF-8, so {one.person.name} may be misread, and could be the {sender.label} "
            "who handed in. Save the sheet as CSV UTF-8, and give it again."
        )
