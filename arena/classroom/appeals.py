"""Records a teacher's decisions about one student or team, and plays the games that they call for."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import asdict, replace

from arena.bots import Submission
from arena.classroom import assignments
from arena.classroom.checks import check_hand_ins
from arena.classroom.intake import store_hand_in
from arena.classroom.marks import Selection
from arena.classroom.more_games import Play, panel_of, play_counted
from arena.classroom.students import AssignmentRecords, CountedGames
from arena.errors import ArenaError
from arena.people import competitors, erasure, pseudonyms
from arena.play import entries, lookup, running
from arena.records.check_report import CheckReport
from arena.records.record import Conditions
from arena.runner.pools import Pool
from arena.store import assignments as stored
from arena.store import bots, people, tournaments
from arena.store.assignments import Appeal, Assignment, Enrolment, StoredHandIn
from arena.store.bots import Version
from arena.store.contest import hosted_contest
from arena.store.database import Connection
from arena.store.leaderboards import decode_conditions, encode_conditions
from arena.store.people import Competitor
from arena.store.workspace import Workspace
from arena.support.names import checked_person
from arena.support.text import excerpt


class Appellant(NamedTuple):
    """The student or team that a teacher's decision, such as a set mark, is about in one assignment."""

    assignment: Assignment
    competitor: Competitor
    owner: Competitor  # their team in that assignment, or else they themselves


class StudentHistory(NamedTuple):
    """All that one student or team has handed in for an assignment, and what the teacher has decided."""

    hand_ins: list[StoredHandIn]  # theirs, and those with no known owner that may be theirs
    in_force: StoredHandIn | None
    appeals: list[Appeal]


def appellant(workspace: Workspace, assignment: Assignment, name: str) -> Appellant:
    """Find a student or a team of an assignment's class by name or ID."""
    with workspace.db.reading() as sql:
        if (found := competitors.find(sql, name, assignment.id)) is None:
            raise ArenaError(
                f"Assignment {assignment.name} has no student or team {excerpt(name, 70)!r}.", "new_student"
            )
        teams = {one.competitor_id: one.team_id for one in stored.class_of(sql, assignment.id)}
        return Appellant(assignment, found, people.get_competitor(sql, teams.get(found.id) or found.id))


@contextmanager
def joining(workspace: Workspace, assignment: Assignment, name: str) -> Iterator[None]:
    """Add a student who joined late to a class, and take them out again if the block records no decision."""
    with workspace.db.writing() as sql:
        is_enrolled = competitors.find(sql, name, assignment.id) is not None
        if not is_enrolled:
            known = competitors.find(sql, name)
            student = known or people.add_competitor(sql, checked_person(name, "Retype it."))
            enrolment = Enrolment(student.id, account=student.account)
            stored.set_class(sql, assignment.id, [*stored.class_of(sql, assignment.id), enrolment])
            earlier = stored.appeals_of(sql, assignment.id)
    try:
        yield
    finally:
        if not is_enrolled and _unenrol_if_undecided(workspace, assignment, student, earlier) and not known:
            erasure.forget(workspace, student)


def _unenrol_if_undecided(
    workspace: Workspace, assignment: Assignment, student: Competitor, earlier: list[Appeal]
) -> bool:
    """Take a student out of a class, and return True, unless they have a decision besides the `earlier`."""
    with workspace.db.writing() as sql:
        later = (one for one in stored.appeals_of(sql, assignment.id) if one not in earlier)
        if any(one.competitor_id == student.id for one in later):
            return False
        others = [one for one in stored.class_of(sql, assignment.id) if one.competitor_id != student.id]
        stored.set_class(sql, assignment.id, others)
    return True


def history_of(workspace: Workspace, who: Appellant) -> StudentHistory:
    with workspace.db.reading() as sql:
        records = AssignmentRecords(sql, who.assignment)
    own = [one for one in records.hand_ins.values() if _may_be_theirs(records, one, who.owner)]
    return StudentHistory(
        own, records.in_force(who.owner.id), records.appeals_of(who.competitor.id, who.owner.id)
    )


def _may_be_theirs(records: AssignmentRecords, hand_in: StoredHandIn, owner: Competitor) -> bool:
    """Say whether a hand-in is this owner's, or is nobody's yet and could be theirs."""
    known = hand_in.owner_id or records.chosen.get(hand_in.id)
    return known == owner.id if known else owner.id in (hand_in.candidates or (owner.id,))


def set_mark(workspace: Workspace, who: Appellant, mark: float, reason: str) -> None:
    """Set the mark of a student or of a whole team. No penalty is taken from it."""
    _record(workspace, who, Appeal(who.competitor.id, "mark", reason, str(round(mark, 2))))


def withdraw(workspace: Workspace, who: Appellant, reason: str) -> None:
    """Cancel the teacher's decisions about a student or a team, except an extension. They stay on record."""
    with workspace.db.reading() as sql:
        decisions = AssignmentRecords(sql, who.assignment).decisions(who.competitor.id)
    if not (decisions.play or decisions.mark or decisions.time):
        team = f" For a decision about their team, name {who.owner.name}." * (who.owner != who.competitor)
        raise ArenaError(f"No decision about {who.competitor.name} is in force.{team}")
    _record(workspace, who, Appeal(who.competitor.id, "withdrawal", reason))


def state_time(workspace: Workspace, who: Appellant, moment: datetime, reason: str) -> None:
    """Record when the hand-in that a student or a team is marked on was handed in."""
    _check_is_owner(who)
    if (hand_in := history_of(workspace, who).in_force) is None:
        raise ArenaError(f"{who.owner.name} has no hand-in to give a time to. Choose or accept one first.")
    _record(workspace, who, Appeal(who.owner.id, "time", reason, moment.isoformat(), hand_in.id))


def extend(
    workspace: Workspace, assignment: str | None, name: str, until: datetime | None
) -> tuple[Competitor, Assignment | None]:
    """Give a student's team, or the student, their own deadline in an assignment, or else in the contest."""
    if assignment is None and (hosted_contest(workspace) or not assignments.every(workspace)):
        return competitors.extend(workspace, name, until), None
    who = appellant(workspace, assignments.named(workspace, assignment), name)
    _record(workspace, who, Appeal(who.owner.id, "extension", "", until.isoformat() if until else ""))
    return who.owner, who.assignment


def _record(workspace: Workspace, who: Appellant, appeal: Appeal) -> int:
    with workspace.db.writing() as sql:
        return stored.add_appeal(sql, who.assignment.id, appeal)


def _check_is_owner(who: Appellant) -> None:
    if who.owner != who.competitor:
        raise ArenaError(
            f"{who.competitor.name} is in the team {who.owner.name}, and this would change every member's "
            "mark. Name the team, or set this one student's mark."
        )


def play_again(
    workspace: Workspace,
    pool: Pool,
    who: Appellant,
    work: Path | int | None,
    limits: Mapping[str, int],
    reason: str,
    play: Play,
) -> CheckReport:
    """Check and play one student or team alone, as their class was played, and return the check's report.

    `work` is a file to accept, the number of a stored hand-in, or None for the one that they are marked on. A
    bot that fails its check changes no mark, unless it is a hand-in that was waiting for the teacher to say
    whose it is or whether it counts. That one then earns 0.
    """
    _check_is_owner(who)
    assignment, bot = who.assignment, lookup.read(str(work), "appeal") if isinstance(work, Path) else None
    with workspace.db.writing() as sql:
        records = AssignmentRecords(sql, assignment)
        earlier = records.decisions(who.owner.id).play
        so_far = (decode_conditions(earlier.value) if earlier else assignment.conditions).limits
        conditions = replace(assignment.conditions, limits=replace(so_far, **limits))
        if conditions.sandboxed and pool.sandbox == "none":
            raise ArenaError(
                f"Assignment {assignment.name} was played in a sandbox, so an appeal must be too."
            )
        hand_in = _hand_in_for(sql, records, who, work, bot)
        if not who.owner.pseudonym:
            pseudonyms.draw(sql, [who.owner])
    own = hand_in._replace(owner_id=who.owner.id)
    [(_, submission)] = check_hand_ins(workspace, pool, conditions, [own])
    report = submission.report or CheckReport(False, "")
    if not (report.ok or hand_in in records.waiting):
        raise ArenaError(f"{report}\n\nSo the appeal was not recorded, and the mark is as it was.")
    appeal = Appeal(who.owner.id, "play", reason, encode_conditions(conditions), hand_in.id, submission.id)
    appeal_id = _record(workspace, who, appeal)
    if submission.version_id:
        with workspace.db.reading() as sql:
            version = bots.get(sql, submission.version_id)
        settings, panel = _as_the_class_played(workspace, assignment, conditions)
        begun = running.begin(workspace, pool, settings, [*panel, version])
        play_counted(workspace, Selection(assignment.conditions, assignment), appeal_id, begun, play)
    return report


def _hand_in_for(
    sql: Connection,
    records: AssignmentRecords,
    who: Appellant,
    work: Path | int | None,
    bot: Submission | None,
) -> StoredHandIn:
    current = records.in_force(who.owner.id)
    if isinstance(work, Path):
        # An accepted file is as late as the hand-in that it replaces, and on time if it replaces none.
        new = StoredHandIn(excerpt(work.name), owner_id=who.owner.id, late=False)
        if current:
            new = new._replace(handed_in=records.handed_in_at(who.owner.id), late=current.late)
        elif any(who.owner.id in one.candidates for one in records.waiting):
            new = new._replace(late=None)  # it is not known which of theirs it replaces
        return store_hand_in(sql, who.assignment, new, bot)
    if (found := current if work is None else records.hand_ins.get(work)) is None:
        lack = f"{who.owner.name} has no hand-in" if work is None else f"There is no hand-in {work}"
        raise ArenaError(
            f"{lack} in assignment {who.assignment.name}. Choose one that waits, or accept a file."
        )
    if (found.owner_id or records.chosen.get(found.id, who.owner.id)) != who.owner.id:
        raise ArenaError(f"Hand-in {found.id}, from {found.label}, is someone else's. Check its number.")
    return found


def _as_the_class_played(
    workspace: Workspace, assignment: Assignment, conditions: Conditions
) -> tuple[running.Settings, list[Version]]:
    """Return the settings and house bots with which an appealing student's bot plays as the class did."""
    with workspace.db.reading() as sql:
        numbers = stored.tournaments_of(sql, assignment.id)
        plan = tournaments.get(sql, numbers[0]).plan if numbers else None
    panel = list(panel_of(workspace, CountedGames(assignment.conditions, numbers)).values())
    panel = panel or entries.house(workspace, conditions.game)
    settings = running.Settings(conditions, "panel", rounds=len(panel), title="Games for one bot's marks")
    if plan:
        settings = settings._replace(games=plan.games, series_games=plan.series_games, fresh=plan.fresh)
    return settings, panel


def in_words(appeal: Appeal, assignment: Assignment) -> str:
    """Describe a teacher's decision, with its date and reason, as the marks and the feedback show it."""
    if appeal.kind == "play":
        usual, own = asdict(assignment.conditions.limits), asdict(decode_conditions(appeal.value).limits)
        changed = ", ".join(f"{name} = {value}" for name, value in own.items() if value != usual[name])
        what = f"marked on hand-in {appeal.hand_in_id}" + f" with {changed}" * bool(changed)
    elif appeal.kind == "mark":
        what = f"mark set to {float(appeal.value):g}"
    elif appeal.kind == "withdrawal":
        what = "earlier decisions withdrawn"
    elif appeal.value:
        moment = datetime.fromisoformat(appeal.value).astimezone(UTC)
        what = f"{'handed in at' if appeal.kind == 'time' else 'extension until'} {moment:%F %R} UTC"
    else:
        what = "extension taken back"
    return f"{appeal.decided_at:%F}: {what}" + f" ({appeal.reason})" * bool(appeal.reason)
