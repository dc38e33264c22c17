"""Takes in a class's download: stores each hand-in, and checks the one that each student is marked on."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC
from pathlib import Path
from typing import Any, NamedTuple

from arena.bots import Submission
from arena.classroom import assignments
from arena.classroom.checks import check_hand_ins, check_in_batches, why_it_failed
from arena.classroom.class_list import Classmate, class_list, with_teams
from arena.classroom.download import SYSTEM_NAMES, Download, HandIn, read_download
from arena.classroom.owners import Ownership, find_owners
from arena.errors import ArenaError
from arena.people import competitors, enrolment, pseudonyms
from arena.people.roster import Roster, read_roster
from arena.play import lookup
from arena.play.entries import Notify
from arena.play.lookup import Bot
from arena.records.record import Conditions
from arena.runner.pools import Pool
from arena.store import assignments as stored
from arena.store import bots, files, people
from arena.store.assignments import Appeal, Assignment, StoredHandIn
from arena.store.bots import Version
from arena.store.contest import hosted_contest
from arena.store.database import Connection
from arena.store.people import Competitor
from arena.store.tournaments import Tournament
from arena.store.workspace import Workspace
from arena.support.names import name_key, nearest_name
from arena.support.progress import Progress
from arena.support.text import counted, excerpt, printable


class Coursework(NamedTuple):
    """A class's downloads and roster, as a teacher gave them to a tournament: read, but not yet stored."""

    downloads: dict[Path, Download]
    roster: Roster | None
    assignment: str | None  # None if the downloads are no assignment's, or there are none

    @property
    def hand_ins(self) -> list[HandIn]:
        return [one for download in self.downloads.values() for one in download.hand_ins]


def read_coursework(
    workspace: Workspace,
    game: str,
    paths: Sequence[Path],
    *,
    assignment: str | None = None,
    roster: Path | None = None,
    column: str | None = None,
    teams: Path | None = None,
) -> Coursework:
    """Read a class's downloads and its roster, and decide which assignment they are for."""
    given = Coursework({path: read_download(path) for path in paths}, None, None)
    if roster:
        listed = read_roster(roster, column, [one.name for one in given.hand_ins])
        given = given._replace(roster=with_teams(listed, read_roster(teams)) if teams else listed)
    # If a contest is hosted here, a plain folder's bots get no owner, lest they replace competitors' entries.
    is_plain = all(download.system == "folder" for download in given.downloads.values())
    if not paths or (is_plain and assignment is None and hosted_contest(workspace)):
        return given
    if not given.hand_ins:
        raise ArenaError(f"{excerpt(str(paths[0]))} holds no hand-ins. Is it the right folder or download?")
    return given._replace(
        assignment=assignments.name_for_download(workspace, assignment, game, given.hand_ins)
    )


def enter(
    workspace: Workspace,
    pool: Pool,
    conditions: Conditions,
    given: Coursework,
    notify: Notify,
    progress: Progress,
) -> list[Version]:
    """Store a class's hand-ins and roster, and return the versions of the bots that pass their check."""
    if given.roster and given.roster.encoding_note:
        notify(given.roster.encoding_note)
    for path, download in given.downloads.items():
        source = "" if download.system == "folder" else f", from {SYSTEM_NAMES[download.system]}"
        notify(f"Found {counted(len(download.hand_ins), 'hand-in')} in {excerpt(str(path))}{source}.")
        for name, why in download.ignored:
            notify(f"Ignored {excerpt(name)}. {why}")
    if given.assignment:
        return _enter_assignment(workspace, pool, conditions, given, notify, progress)
    if given.roster:
        with workspace.db.writing() as sql:
            enrolment.enrol(sql, given.roster.people, hosted_contest(workspace))
    return _enter_unowned(workspace, pool, conditions, given.hand_ins, notify)


def count_games(workspace: Workspace, given: Coursework, tournament: Tournament) -> None:
    """Record that a tournament's games count towards the marks of the assignment that was entered in it."""
    if given.assignment:
        assignment = assignments.named(workspace, given.assignment)
        with workspace.db.writing() as sql:
            stored.count_tournament(sql, assignment.id, tournament.id, None)


def _enter_assignment(
    workspace: Workspace,
    pool: Pool,
    conditions: Conditions,
    given: Coursework,
    notify: Notify,
    progress: Progress,
) -> list[Version]:
    system = given.hand_ins[0].system
    with workspace.db.writing() as sql:
        assignment = _get_or_add_assignment(sql, str(given.assignment), conditions, system)
        listed = class_list(sql, assignment, given.roster, hosted_contest(workspace))
        classmates, ownerships = find_owners(sql, listed, given.hand_ins)
        everyone = {one.id: one for one in people.every_competitor(sql)}
        owners = [everyone[number] for number in {one.owner_id for one in classmates}]
        everyone |= {one.id: one for one in pseudonyms.draw(sql, [o for o in owners if not o.pseudonym])}
        earlier = stored.hand_ins_of(sql, assignment.id)
    kept = list(_store_hand_ins(workspace, assignment, given.hand_ins, ownerships, earlier))
    hand_ins = {one.id: one for one in _with_states(kept, given.hand_ins)}
    marked = [one for one in hand_ins.values() if one.state == "marked" and one.owner_id]
    able = [one for one in marked if not everyone[one.owner_id or 0].disqualified]
    # Bots are numbered in public as they are stored, so the download's order would give away whose each is.
    mixed = sorted(able, key=lambda one: (one.digest or "", everyone[one.owner_id or 0].pseudonym or ""))
    entered, failed = [], {}
    with progress(len(able)) as advance:
        for hand_in, submission in check_hand_ins(workspace, pool, conditions, mixed):
            hand_ins[hand_in.id] = hand_in._replace(submission_id=submission.id)
            if submission.version_id:
                with workspace.db.reading() as sql:
                    entered.append(bots.get(sql, submission.version_id))
            else:
                failed[hand_in.id] = submission
            advance(1)
    for submission in (failed[one.id] for one in able if one.id in failed):
        label = competitors.label(everyone[submission.competitor_id])
        notify(f"Left out {label}: {why_it_failed(submission.report)}")
    is_first = not (assignments.every(workspace) or hosted_contest(workspace))
    # The download takes effect in one step, so an interrupted command leaves the earlier one as it was.
    with workspace.db.writing() as sql:
        stored.clear_download(sql, assignment.id)
        if is_first:
            _carry_over_extensions(sql, assignment)
        for hand_in in hand_ins.values():
            stored.save_hand_in(sql, assignment.id, hand_in)
        stored.set_class(sql, assignment.id, (one.enrolment for one in classmates))
        stored.change(sql, assignment.id, conditions=conditions, system=system)
        if given.roster:
            sheet = given.roster.sheet.data if given.roster.columns.marks else None
            stored.change(sql, assignment.id, sheet=sheet)
    for line in _summary(everyone, classmates, len(listed), list(hand_ins.values()), earlier):
        notify(line)
    notify(f"Entered {counted(len(entered), 'bot')} for assignment {assignment.name}.")
    return entered


def _carry_over_extensions(sql: Connection, assignment: Assignment) -> None:
    """Apply to the first assignment the extensions that were given before it had a download."""
    for one in people.every_competitor(sql):
        if one.deadline:
            until = one.deadline.replace(tzinfo=UTC).isoformat()
            stored.add_appeal(sql, assignment.id, Appeal(one.id, "extension", "", until))


def _get_or_add_assignment(sql: Connection, name: str, conditions: Conditions, system: str) -> Assignment:
    for one in stored.every_assignment(sql):
        if name_key(one.name) == name_key(name):
            return one
    return Assignment(stored.add_assignment(sql, name, conditions, system), name, conditions, system, None)


def _store_hand_ins(
    workspace: Workspace,
    assignment: Assignment,
    hand_ins: Sequence[HandIn],
    ownerships: Sequence[Ownership],
    earlier: Sequence[StoredHandIn],
) -> Iterator[StoredHandIn]:
    """Store a download's new hand-ins, and yield every one with its owner, time and lateness updated."""
    known = defaultdict(list)
    for one in earlier:
        known[one.label, one.digest, one.problem].append(one)
    for hand_in, ownership in zip(hand_ins, ownerships, strict=True):
        try:
            bot, problem = hand_in.read(), ""
        except ArenaError as error:
            bot, problem = None, printable(str(error))
        same = known[hand_in.label, bot.bundle.digest if bot else None, problem]
        found = next((one for one in same if hand_in.time in (None, one.handed_in)), None)
        facts: dict[str, Any] = ownership._asdict() | {"late": hand_in.late}
        facts["handed_in"] = hand_in.time or ownership.handed_in or (found.handed_in if found else None)
        with workspace.db.writing() as sql:
            if found:
                same.remove(found)
                kept = found._replace(**facts, submission_id=None)  # its last check may be another owner's
                if bot:
                    stored.set_left_out(sql, kept.id, bot)
            else:
                kept = store_hand_in(
                    sql, assignment, StoredHandIn(hand_in.label, problem=problem, **facts), bot
                )
        yield kept


def store_hand_in(
    sql: Connection, assignment: Assignment, hand_in: StoredHandIn, bot: Submission | None
) -> StoredHandIn:
    """Store a new hand-in with its files, which are kept whether or not they work."""
    if bot is None:
        return stored.save_hand_in(sql, assignment.id, hand_in)
    files.keep(sql, bot.bundle.digest, bot.bundle.archive)
    hand_in = hand_in._replace(digest=bot.bundle.digest, language=bot.language)
    hand_in = stored.save_hand_in(sql, assignment.id, hand_in)
    stored.set_left_out(sql, hand_in.id, bot)
    return hand_in


def _with_states(kept: Sequence[StoredHandIn], hand_ins: Sequence[HandIn]) -> Iterator[StoredHandIn]:
    """Yield each hand-in with its state set to "marked", "replaced" or "waiting".

    A student or team is marked on their newest. A hand-in waits for the teacher if it is unclear whose it is,
    or which of its owner's should count.
    """
    uploads = {one.id: hand_in.upload for one, hand_in in zip(kept, hand_ins, strict=True)}
    by_owner = defaultdict(list)
    for one in kept:
        by_owner[one.owner_id].append(one)
    yield from (one._replace(state="waiting") for one in by_owner.pop(None, []))
    for owner_id, own in by_owner.items():
        newest = _newest(own, uploads)
        if len({one.digest for one in newest}) > 1:
            doubt = "They have several hand-ins, and nothing says which is the newest."
        elif not newest[0].digest and any(one.digest for one in own):
            doubt = "Their newest hand-in holds no bot, but an earlier one does."
        else:
            yield from (one._replace(state="marked" if one is newest[0] else "replaced") for one in own)
            continue
        yield from (one._replace(state="waiting", doubt=doubt, candidates=(owner_id or 0,)) for one in own)


def _newest(hand_ins: list[StoredHandIn], uploads: dict[int, int]) -> list[StoredHandIn]:
    """Return the hand-ins that could be the newest, by their times or else by Canvas's upload numbers."""
    times = [one.handed_in.timestamp() if one.handed_in else 0 for one in hand_ins]
    for order in (times, [uploads[one.id] for one in hand_ins]):
        if all(order):
            return [one for one, place in zip(hand_ins, order, strict=True) if place == max(order)]
    return hand_ins


def _enter_unowned(
    workspace: Workspace, pool: Pool, conditions: Conditions, hand_ins: Sequence[HandIn], notify: Notify
) -> list[Version]:
    """Store a plain folder's bots under their files' names, with no owner, and return those that work."""

    def readable() -> Iterator[tuple[str, Bot]]:
        for name, hand_in in ((nearest_name(one.name), one) for one in hand_ins):
            try:
                lookup.check_name_is_free(conditions.game, name, "Rename it.")
                yield name, Bot(name, hand_in.read()._replace(name=name))
            except ArenaError as error:
                notify(f"Left out {name}: {error}")

    entered = []
    for name, bot, report in check_in_batches(pool, conditions, readable()):
        if report and report.ok:
            entered.append(lookup.store(workspace, conditions.game, Bot(name, bot)))
        else:
            notify(f"Left out {name}: {report}")
    return entered


def _summary(
    everyone: dict[int, Competitor],
    classmates: list[Classmate],
    listed: int,
    hand_ins: list[StoredHandIn],
    earlier: list[StoredHandIn],
) -> Iterator[str]:
    """Yield a line for each group of students that the teacher should know of.

    The first `listed` of `classmates` were in the class before the download was read.
    """
    marked = {one.owner_id: one for one in hand_ins if one.state == "marked"}
    waiting = [one for one in hand_ins if one.state == "waiting"]
    accounted_for = {*marked, *(number for one in waiting for number in one.candidates)}
    old, has_roster = {one.id for one in earlier}, any(one.person.listed for one in classmates[:listed])
    teams = defaultdict(list)
    for one in classmates:
        if one.team_id:
            teams[everyone[one.team_id].name].append(one.person.name)
    lists = {
        "Teams": [f"{team}: {', '.join(members)}" for team, members in teams.items()],
        "New or changed": [one.label for one in marked.values() if old and one.id not in old],
        "Late": [one.label for one in marked.values() if one.late],
        "Disqualified": [one.label for one in marked.values() if everyone[one.owner_id or 0].disqualified],
        "Not on the roster": [competitors.label(one.person) for one in classmates[listed:] if has_roster],
        "No hand-in": [
            competitors.label(one.person) for one in classmates if one.owner_id not in accounted_for
        ],
        "Waiting for your decision, which `arena marks` explains": [one.label for one in waiting],
    }
    return (f"{title} ({len(names)}): {'; '.join(names)}." for title, names in lists.items() if names)
