"""Works out each student's scores against the house bots, and the mark that the scheme gives for them."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from arena.bots.house import MASTER, house_bots
from arena.classroom import assignments, students
from arena.classroom.names import Names
from arena.classroom.scheme import Scheme, parse_scheme
from arena.classroom.students import AssignmentRecords, CountedGames, Student
from arena.errors import ArenaError
from arena.games import find_game
from arena.records.record import Conditions
from arena.schedule.format import sides
from arena.stats import without_luck
from arena.stats.form import allow_for_form
from arena.stats.ranking import rank_by_id
from arena.stats.score import Score, Share, merged
from arena.store import assignments as stored
from arena.store import bots, leaderboards, luck, tournaments
from arena.store.assignments import Assignment
from arena.store.bots import Version
from arena.store.contest import hosted_contest
from arena.store.database import Connection
from arena.store.workspace import Workspace
from arena.support.files import read_small
from arena.support.text import decode


class Selection(NamedTuple):
    """What is to be marked: an assignment, or else a contest or some plain tournaments."""

    conditions: Conditions
    assignment: Assignment | None = None
    tournament_ids: tuple[int, ...] = ()  # if any are given, only these count


class StudentMarks(NamedTuple):
    """One student's scores and mark. Scores are keyed by the name of each house bot that they met."""

    student: Student
    rating: float | None
    played: dict[str, Score]
    without_luck: dict[str, Share]  # if the games were analysed
    mark: float | None = None  # None if the teacher must decide, or games are still to be played
    too_near: Sequence[str] = ()  # the house bots against which more games could change the mark
    days_late: int | None = None  # None if that is not known
    penalty: float = 0

    @property
    def shares(self) -> dict[str, Share]:
        """The best estimate of the student's share of the points against each house bot, by name.

        The luck is taken out if the games were analysed.
        """
        return {
            name: Share(one.share, *one.interval) for name, one in self.played.items()
        } | self.without_luck


class ClassMarks(NamedTuple):
    """A whole class's scores and marks."""

    selection: Selection
    scheme: Scheme | None
    rivals: list[str]  # the house bots that have a column
    rows: list[StudentMarks]
    records: AssignmentRecords | None  # if an assignment was marked
    is_contest: bool

    def names(self) -> Names:
        return Names(row.student for row in self.rows)

    def unsettled(self, row: StudentMarks) -> Sequence[str]:
        """Return the house bots against which more games could change a student's mark.

        With no marking scheme, return the house bots that the student has not played.
        """
        student = row.student
        if not student.version or student.state not in ("entered", "earlier version"):
            return ()
        if self.scheme:
            return row.too_near
        return [rival for rival in self.rivals if rival not in row.played and not student.version.retired]


def select(
    workspace: Workspace, assignment: str | None, game: str | None, tournament_ids: Sequence[int]
) -> Selection:
    """Return the assignment, contest or tournaments that a teacher's arguments ask to mark.

    If no assignment is named, a hosted contest is preferred.
    """
    if tournament_ids:
        return _select_tournaments(workspace, assignment, game, tuple(tournament_ids))
    if assignment is None and (contest := hosted_contest(workspace)):
        return Selection(contest.conditions(game))
    if assignment is not None or any(
        game in (None, one.conditions.game) for one in assignments.every(workspace)
    ):
        chosen = assignments.named(workspace, assignment, game)
        return Selection(chosen.conditions, chosen)
    with workspace.db.reading() as sql:
        if played := leaderboards.every_leaderboard(sql, game):
            return Selection(played[0].conditions)
    raise ArenaError(f"Nothing has been played in {workspace.folder}. Run `arena tournament` first.")


def _select_tournaments(
    workspace: Workspace, name: str | None, game: str | None, numbers: tuple[int, ...]
) -> Selection:
    known = assignments.every(workspace) if name is None else [assignments.named(workspace, name)]
    with workspace.db.reading() as sql:
        found = [tournaments.get(sql, number).plan.conditions for number in numbers]
        own = [one for one in known if set(numbers) <= set(stored.tournaments_of(sql, one.id))]
    if any(one != found[0] or game not in (None, one.game) for one in found):
        raise ArenaError("Those tournaments are not all of that game, rules and limits. Name ones that are.")
    if name is not None and not own:
        raise ArenaError(f"Those tournaments do not count for assignment {name}. Name one or the other.")
    return Selection(found[0], own[0] if own else None, numbers)


def leaves_games_out(workspace: Workspace, selection: Selection) -> bool:
    """Say whether the marks leave out games under other rules or limits, though nobody chose to."""
    if selection.assignment or selection.tournament_ids:
        return False
    with workspace.db.reading() as sql:
        return any(board.conditions != selection.conditions for board in leaderboards.every_leaderboard(sql))


def possible_rivals(conditions: Conditions) -> list[str]:
    return [*house_bots(find_game(conditions.game)), MASTER]


def read_scheme(path: Path, selection: Selection) -> Scheme:
    return parse_scheme(decode(read_small(path)), str(path), possible_rivals(selection.conditions))


def work_out(workspace: Workspace, selection: Selection, scheme: Scheme | None) -> ClassMarks:
    """Return the class's scores and, with a scheme, its marks."""
    conditions, assignment, numbers = selection
    contest = None if assignment else hosted_contest(workspace)
    with workspace.db.reading() as sql:
        versions = {version.id: version for version in bots.every_version(sql, conditions.game)}
        records = assignment and AssignmentRecords(sql, assignment)
        counted = stored.tournaments_of(sql, assignment.id) if assignment else None
        scope = CountedGames(conditions, numbers or counted)
        common = _Scores(sql, scope, versions)
        if assignment and records:
            everyone = students.in_assignment(sql, assignment, records, scope)
        else:
            everyone = students.outside_assignments(sql, scope, common.field, contest)
        # Each appeal's games are kept apart, so that they change nobody else's figures.
        appealed = {one.scope.appeal_id: one.scope for one in everyone if one.scope.appeal_id}
        scores = {number: _Scores(sql, own, versions) for number, own in appealed.items()}
    listed = {one.version.id: None for one in everyone if one.version and not one.scope.appeal_id}
    ratings = {
        placing.bot: placing.mu for placing in rank_by_id(common.tallies, list(listed)) if placing.rank
    }
    rows = [scores.get(one.scope.appeal_id or 0, common).of(one, ratings) for one in everyone]
    if scheme:
        # A file that the teacher accepted says nothing of whether the course system reports lateness.
        scheme.check_applies([one.time for one in everyone if one.version and not one.scope.appeal_id])
    wanted = {*common.house, *(one.rival for one in (scheme.thresholds if scheme else ()))}
    rivals = [name for name in possible_rivals(conditions) if name != MASTER or name in wanted]
    rows = [_with_mark(row, scheme) for row in rows]
    return ClassMarks(selection, scheme, rivals, rows, records, is_contest=contest is not None)


class _Scores:
    """The score of each pair of bots, over the games that count for a class or for one appeal."""

    def __init__(self, sql: Connection, scope: CountedGames, versions: dict[int, Version]) -> None:
        among = scope.tournament_ids
        board_id = None if among == () else leaderboards.find(sql, scope.conditions)
        self.tallies = (
            allow_for_form(leaderboards.tallies(sql, board_id, among=among or ())) if board_id else []
        )
        if among is None:
            met = {version for tally in self.tallies for version in tally.pair}
            self.field = [version for version in versions.values() if version.id in met]
        else:
            self.field = [versions[v] for number in among for v in _finished(sql, number).version_ids]
        self.house = {v.name: v for v in self.field if v.house and (among or v.current)}
        self._played = {side.pair: side.score for side in sides([merged(self.tallies)])}
        halves = luck.halves(sql, board_id, among or ()) if board_id else []
        analysed = {frozenset((half.first, half.second)) for half in halves}
        shares = without_luck.shares(self.tallies, halves).items()
        self._without_luck = {pair: share for pair, share in shares if frozenset(pair) in analysed}

    def of(self, student: Student, ratings: dict[int, float]) -> StudentMarks:
        """Return a student's scores against the house bots."""
        own = student.version.id if student.version else 0
        pairs = {name: (own, rival.id) for name, rival in self.house.items()}
        return StudentMarks(
            student,
            rating=None if student.scope.appeal_id else ratings.get(own),
            played={name: self._played[pair] for name, pair in pairs.items() if pair in self._played},
            without_luck={
                name: self._without_luck[pair] for name, pair in pairs.items() if pair in self._without_luck
            },
        )


def _finished(sql: Connection, number: int) -> tournaments.Tournament:
    if (tournament := tournaments.get(sql, number)).finished_at is None:
        raise ArenaError(f"Tournament {number} is not over. Finish it with `arena resume {number}`.")
    return tournament


def _with_mark(row: StudentMarks, scheme: Scheme | None) -> StudentMarks:
    """Add a student's lateness and mark. The mark stays blank wherever it would be a guess."""
    student = row.student
    if scheme is None:
        flagged = student.time.flagged_late
        return row._replace(days_late=None if flagged is None or student.time.extension else int(flagged))
    row = row._replace(days_late=scheme.days_late(student.time))
    if student.state == "disqualified":
        return row
    if student.set_mark is not None:
        return row._replace(mark=student.set_mark)
    if student.state == "failed" and not student.inconclusive:
        return row._replace(mark=0)
    if student.state not in ("entered", "earlier version"):
        return row
    row = row._replace(too_near=scheme.too_near(row.shares))
    if any(rival not in row.shares for rival in row.too_near) or (
        scheme.has_penalty and row.days_late is None
    ):
        return row
    penalty = scheme.penalty(row.days_late or 0)
    return row._replace(mark=round(max(0, scheme.earned(row.shares) + penalty), 2), penalty=penalty)
