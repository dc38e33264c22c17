"""Gathers what each student is to be marked on: their hand-in, its time, and the teacher's decisions.

A decision is stored as an *appeal*: a set mark, a hand-in to play, a stated time or an extension.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from arena.classroom.scheme import HandInTime
from arena.errors import ArenaError
from arena.people import competitors, entries
from arena.records.check_report import CheckReport
from arena.records.record import Conditions
from arena.store import assignments, bots, submissions
from arena.store import people as stored
from arena.store.assignments import Appeal, Assignment, StoredHandIn
from arena.store.bots import Version
from arena.store.contest import Contest
from arena.store.database import Connection
from arena.store.leaderboards import decode_conditions
from arena.store.people import Competitor
from arena.store.submissions import HAND_IN, StoredSubmission

StudentState = Literal[
    "entered", "earlier version", "failed", "missing", "waiting", "queued", "did not play", "disqualified"
]


class CountedGames(NamedTuple):
    """The tournaments whose games count for a student's mark, under one set of rules and limits."""

    conditions: Conditions
    tournament_ids: tuple[int, ...] | None  # None for every tournament under those conditions
    appeal_id: int | None = None  # if they were played for one appeal alone


class Student(NamedTuple):
    """One row of the marks: a person or, outside an assignment, a bot that was entered by name."""

    name: str
    state: StudentState
    scope: CountedGames
    person: Competitor | None = None
    team: Competitor | None = None
    account: str | None = None  # the course system's ID for them
    version: Version | None = None
    submissions: Sequence[StoredSubmission] = ()  # those whose check reports the student sees, newest first
    hand_in: StoredHandIn | None = None
    time: HandInTime = HandInTime()
    set_mark: float | None = None
    appeals: Sequence[Appeal] = ()  # all of theirs and their team's, oldest first
    inconclusive: CheckReport | None = None  # of a bot that may well work, and would then be the one marked

    @property
    def owner(self) -> Competitor | None:
        """The owner of this student's work: their team if they have one, or else the student."""
        return self.team or self.person


class Decisions(NamedTuple):
    """The teacher's decisions that are in force for one student or team."""

    play: Appeal | None = None
    mark: Appeal | None = None
    time: Appeal | None = None
    extension: Appeal | None = None

    @classmethod
    def of(cls, appeals: Iterable[Appeal]) -> "Decisions":
        """Return the decisions that are in force after applying `appeals` in order.

        A decision to play again cancels a mark set by hand, and a withdrawal cancels all but an extension.
        """
        decisions = cls()
        for appeal in appeals:
            if appeal.kind == "withdrawal":
                decisions = cls(extension=decisions.extension)
            else:
                decisions = decisions._replace(mark=None) if appeal.kind == "play" else decisions
                decisions = decisions._replace(**{str(appeal.kind): appeal})
        return decisions


class AssignmentRecords:
    """One assignment's hand-ins and appeals. An `owner_id` is the competitor id of a student or a team."""

    def __init__(self, sql: Connection, assignment: Assignment) -> None:
        self._system = assignment.system
        self.hand_ins = {one.id: one for one in assignments.hand_ins_of(sql, assignment.id)}
        self.marked = {one.owner_id: one for one in self.hand_ins.values() if one.state == "marked"}
        self.appeals: dict[int, list[Appeal]] = defaultdict(list)
        for appeal in assignments.appeals_of(sql, assignment.id):
            self.appeals[appeal.competitor_id].append(appeal)
        plays = (self.decisions(number).play for number in list(self.appeals))
        # The owner for whom the teacher chose each hand-in, by the hand-in's id.
        self.chosen = {play.hand_in_id: play.competitor_id for play in plays if play}
        self.waiting = [one for one in self.hand_ins.values() if self._still_waits(one)]

    def appeals_of(self, person_id: int, owner_id: int) -> list[Appeal]:
        """Return every appeal of a student and of their team, oldest first."""
        both = (one for number in {person_id, owner_id} for one in self.appeals.get(number, ()))
        return sorted(both, key=lambda appeal: appeal.id)

    def decisions(self, competitor_id: int) -> Decisions:
        return Decisions.of(self.appeals.get(competitor_id, ()))

    def in_force(self, owner_id: int) -> StoredHandIn | None:
        """Return the hand-in that a student or a team is marked on."""
        play = self.decisions(owner_id).play
        return self.hand_ins[play.hand_in_id] if play and play.hand_in_id else self.marked.get(owner_id)

    def handed_in_at(self, owner_id: int) -> datetime | None:
        """Return when the hand-in that a student or a team is marked on came, if that is known.

        A time that the teacher has stated comes before the course system's.
        """
        if (hand_in := self.in_force(owner_id)) is None:
            return None
        stated = self.decisions(owner_id).time
        if stated and stated.hand_in_id == hand_in.id:
            return datetime.fromisoformat(stated.value)
        # Only Blackboard's times are in the download. Others come from the roster, and hold only if the
        # teacher has not given the hand-in to someone else.
        is_own_time = self._system == "blackboard" or owner_id in (hand_in.owner_id, *hand_in.candidates)
        return hand_in.handed_in if is_own_time else None

    def _still_waits(self, hand_in: StoredHandIn) -> bool:
        """Say whether a hand-in still waits for the teacher to say whose it is, or whether it counts."""
        if hand_in.state != "waiting" or hand_in.id in self.chosen:
            return False
        return not hand_in.candidates or not all(self.is_decided(one, hand_in) for one in hand_in.candidates)

    def is_decided(self, owner_id: int, hand_in: StoredHandIn) -> bool:
        """Say whether the teacher chose an owner's hand-in or mark after this hand-in came."""
        decisions = self.decisions(owner_id)
        return any(one and one.decided_at >= hand_in.stored_at for one in (decisions.play, decisions.mark))


def in_assignment(
    sql: Connection, assignment: Assignment, records: AssignmentRecords, scope: CountedGames
) -> list[Student]:
    """Return an assignment's students, each with their hand-in, bot and appeals.

    `scope` gives the games that count for all but those who were played again on appeal.
    """
    everyone = {one.id: one for one in stored.every_competitor(sql)}
    checks = [one.submission_id for one in records.marked.values()]
    checks += [one.submission_id for own in records.appeals.values() for one in own]
    checked_as = submissions.by_id(sql, [number for number in checks if number])
    versions = {one.id: one for one in bots.every_version(sql, scope.conditions.game)}
    in_doubt, students = {number for one in records.waiting for number in one.candidates}, []
    for person_id, team_id, account in assignments.class_of(sql, assignment.id):
        person, team, owner_id = everyone[person_id], everyone.get(team_id or 0), team_id or person_id
        decisions, hand_in = records.decisions(owner_id), records.in_force(owner_id)
        checked = decisions.play or hand_in
        submission = checked_as.get(checked.submission_id or 0) if checked else None
        own_scope = scope
        if play := decisions.play:
            played = assignments.tournaments_of(sql, assignment.id, play.id)
            own_scope = CountedGames(decode_conditions(play.value), played, play.id)
        state: StudentState = "did not play" if hand_in else "missing"
        if submission:
            state = "entered" if submission.version else "failed"
        if state == "entered" and own_scope.conditions.rules != scope.conditions.rules:
            state = "did not play"  # the class has been entered again since the appeal, under other rules
        if owner_id in in_doubt:
            state = "waiting"
        if person.disqualified or everyone[owner_id].disqualified:
            state = "disqualified"
        mark = records.decisions(person_id).mark or decisions.mark
        students.append(
            Student(
                person.name,
                state,
                own_scope,
                person,
                team,
                account,
                version=versions.get(submission.version_id or 0) if submission else None,
                submissions=[submission] if submission else [],
                hand_in=hand_in,
                time=_time(records, person_id, owner_id),
                set_mark=float(mark.value) if mark else None,
                appeals=records.appeals_of(person_id, owner_id),
                inconclusive=_inconclusive([submission]) if submission and state == "failed" else None,
            )
        )
    return students


def _time(records: AssignmentRecords, person_id: int, owner_id: int) -> HandInTime:
    """Return what the course system and the teacher have said of when a student's hand-in came."""
    if (hand_in := records.in_force(owner_id)) is None:
        return HandInTime()
    # A student keeps an extension from before they were in a team.
    extension = records.decisions(owner_id).extension or records.decisions(person_id).extension
    return HandInTime(
        at=records.handed_in_at(owner_id),
        flagged_late=hand_in.late,
        stored_at=hand_in.stored_at.replace(tzinfo=UTC),
        extension=datetime.fromisoformat(extension.value) if extension and extension.value else None,
    )


def outside_assignments(
    sql: Connection, scope: CountedGames, field: list[Version], contest: Contest | None
) -> list[Student]:
    """Return the students to mark when there is no assignment.

    They are the stored competitors. Outside a contest, so is each bot that has no owner and is in `field`,
    the versions that played.
    """
    owned = submissions.owners(sql)
    in_field = {owned[version.bot_id]: version for version in field if version.bot_id in owned}
    students = [
        _competitor(sql, scope, person, in_field, contest)
        for person in stored.every_competitor(sql)
        if not person.is_team
    ]
    if not contest:
        unowned = {v.bot_id: v for v in field if not v.house and v.bot_id not in owned}
        if scope.tournament_ids is None:  # the current version need not be the newest
            unowned |= {v.bot_id: v for v in field if v.current and v.bot_id in unowned}
        students += [
            Student(v.name, "entered", scope, version=v) for v in unowned.values() if not v.forgotten
        ]
    if not students:
        raise ArenaError(
            "There are no competitors, and only house bots have played. Are these the right results?"
        )
    return students


def _competitor(
    sql: Connection,
    scope: CountedGames,
    person: Competitor,
    in_field: dict[int, Version],
    contest: Contest | None,
) -> Student:
    game, owner = scope.conditions.game, competitors.entrant_for(sql, person)
    version = in_field.get(owner.id) if scope.tournament_ids else entries.entry(sql, owner.id, game, contest)
    sent = [one for one in reversed(submissions.submissions_of(sql, owner.id)) if one.game == game]
    played = [one for one in sent if version and one.version_id == version.id]
    sent = [one for one in sent if one.filename != HAND_IN] or sent  # uploads outrank a class's hand-ins
    state: StudentState
    if person.disqualified or owner.disqualified:
        state = "disqualified"
    elif not scope.tournament_ids and any(one.state == "queued" for one in sent):
        state = "queued"
    elif version:
        state = "earlier version" if sent and sent[0].state == "failed" else "entered"
    else:
        state = (
            "did not play" if any(one.state != "failed" for one in sent) else "failed" if sent else "missing"
        )
    time = HandInTime()
    if contest and sent:  # only a contest's server sees when a bot is handed in
        # A version counts from its first upload.
        received_at = (played[-1] if played else sent[0]).received_at
        extension = owner.deadline and owner.deadline.replace(tzinfo=UTC)
        time = HandInTime(at=received_at.replace(tzinfo=UTC), extension=extension)
    shown = list({one.id: one for one in sent[:1] + played[:1]}.values())
    team = owner if person.team_id else None
    student = Student(person.name, state, scope, person, team, person.account, version, shown, time=time)
    return student._replace(inconclusive=_inconclusive(_since_entry(sql, owner, game, sent, contest)))


def _since_entry(
    sql: Connection, owner: Competitor, game: str, sent: list[StoredSubmission], contest: Contest | None
) -> list[StoredSubmission]:
    """Return the submissions in `sent` that came in time, and after their owner last picked an entry."""
    deadline = contest.deadline_for(owner) if contest else None
    until = deadline.replace(tzinfo=None) if deadline else datetime.max
    picked = [datetime.min, *(one.at for one in submissions.picks_of(sql, owner.id, game) if one.at <= until)]
    return [one for one in sent if picked[-1] < one.received_at <= until]


def _inconclusive(sent: list[StoredSubmission]) -> CheckReport | None:
    """Return the first report that leaves open whether its bot works, unless another settles that."""
    settled = {one.digest for one in sent if one.report and not one.report.is_inconclusive}
    return next((one.report for one in sent if one.report and one.digest not in settled), None)
