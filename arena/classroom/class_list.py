"""Works out who is in an assignment's class, and in which team, from a roster or from those stored."""

from collections.abc import Mapping
from datetime import datetime
from typing import NamedTuple

from arena.errors import ArenaError
from arena.people import enrolment
from arena.people.matching import Identity, match
from arena.people.roster import Person, Roster
from arena.store import assignments
from arena.store import people as stored
from arena.store.assignments import Assignment, Enrolment
from arena.store.contest import Contest
from arena.store.database import Connection
from arena.store.people import Competitor
from arena.support.times import written_time


class Classmate(NamedTuple):
    """One student in an assignment's class."""

    person: Competitor
    identity: Identity
    team_id: int | None = None
    account: str | None = None  # the course system's ID for them in this assignment
    handed_in: datetime | None = None  # as the roster gives it

    @property
    def enrolment(self) -> Enrolment:
        return Enrolment(self.person.id, self.team_id, self.account)

    @property
    def owner_id(self) -> int:
        """The competitor id of the owner of this student's work: their team if any, or else the student."""
        return self.team_id or self.person.id


def class_list(
    sql: Connection, assignment: Assignment, roster: Roster | None, contest: Contest | None
) -> list[Classmate]:
    """Return an assignment's students.

    With a roster, they are its people, who are stored if they are new. With none, they are the assignment's
    students so far, or else the previous assignment's.
    """
    everyone = {one.id: one for one in stored.every_competitor(sql)}
    earlier = {one.competitor_id: one for one in assignments.class_of(sql, assignment.id)}
    numbers = {
        place: one.account for place, one in earlier.items() if one.account and assignment.system == "moodle"
    }

    def as_before(one: Enrolment) -> Classmate:
        person = everyone[one.competitor_id]
        return Classmate(person, Identity.of(person, numbers.get(person.id)), one.team_id, one.account)

    if roster is None:
        return list(map(as_before, earlier.values() or _carried_over(sql, everyone)))
    listed = {}
    for row, person in zip(roster.people, enrolment.enrol(sql, roster.people, contest, numbers), strict=True):
        before = earlier.get(person.id, Enrolment(person.id))
        team_id = before.team_id if row.team is None else person.team_id
        if not contest:  # in a contest, only a roster's team column may change a team
            person = enrolment.set_team(sql, person, team_id, None)
        identity = _identity(person, row, numbers.get(person.id))
        listed[person.id] = Classmate(person, identity, team_id, row.account, written_time(row.handed_in))
    appealed = {one.competitor_id for one in assignments.appeals_of(sql, assignment.id)}
    kept = [one for one in earlier.values() if one.competitor_id in appealed - listed.keys()]
    return [*listed.values(), *map(as_before, kept)]


def _identity(person: Competitor, row: Person, moodle_number: str | None) -> Identity:
    """Return a student's names and IDs, merged from the database and from their row in a roster."""
    known, listed = Identity.of(person, moodle_number), Identity.of(row)
    names = known.names if listed.name_guessed else known.names + listed.names
    return Identity(names, {**known.ids, **listed.ids}, known.name_guessed)


def _carried_over(sql: Connection, everyone: Mapping[int, Competitor]) -> list[Enrolment]:
    """Return the class for a new assignment with no roster: the last one's, and anyone added since."""
    classes = [
        {one.competitor_id: one.account for one in assignments.class_of(sql, assignment.id)}
        for assignment in assignments.every_assignment(sql)
    ]
    last = next(filter(None, reversed(classes)), {})
    gone = {number for earlier in classes for number in earlier} - last.keys()
    return [
        Enrolment(one.id, one.team_id, one.account)
        for one in everyone.values()
        # Leave out anyone marked anonymously, who is known only by a number that held for one assignment.
        if not (one.is_team or one.id in gone) and (one.account or Identity.of(one, last.get(one.id)).names)
    ]


def with_teams(roster: Roster, teams: Roster) -> Roster:
    """Return a roster whose people are in the teams that a second list gives them."""
    if teams.columns.team is None:
        raise ArenaError(f"{teams.sheet.source} has no column headed 'team'. Add that heading.")
    people = [person._replace(team="") for person in roster.people]
    outcomes = match(list(map(Identity.of, teams.people)), list(map(Identity.of, people)), ("email",))
    for member, outcome in zip(teams.people, outcomes, strict=True):
        if outcome.found is None:
            raise ArenaError(
                f"{teams.sheet.source} lists {member.name}, who is not exactly one of the people in "
                f"{roster.sheet.source}. Give the same name and ID in both, and save both as CSV UTF-8."
            )
        people[outcome.found] = people[outcome.found]._replace(team=member.team)
    return roster._replace(people=people)
