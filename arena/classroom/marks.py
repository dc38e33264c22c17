"""What each student's bot has done against the house bots, and the mark that it earns."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from arena.classroom import owners
from arena.classroom.scheme import Scheme
from arena.errors import ArenaError
from arena.games import find_game
from arena.people import competitors, entries
from arena.records.record import Conditions
from arena.schedule.format import sides
from arena.stats import without_luck
from arena.stats.form import allow_for_form
from arena.stats.ranking import rank_by_id
from arena.stats.score import Score, Share, merged
from arena.store import bots, leaderboards, luck, tournaments
from arena.store import people as stored
from arena.store.bots import Version
from arena.store.contest import Contest, hosted_contest
from arena.store.database import Connection
from arena.store.people import Competitor, StoredSubmission
from arena.store.workspace import Workspace
from arena.support.resources import MASTER, house_bots

State = Literal["entered", "earlier version", "failed", "missing", "did not play", "disqualified"]


class Scope(NamedTuple):
    """The games that count."""

    conditions: Conditions
    tournament_ids: tuple[int, ...] = ()  # with none, all under those conditions


class Student(NamedTuple):
    name: str
    person: Competitor | None  # none for a bot that was entered by name
    team: Competitor | None
    version: Version | None
    receipts: list[StoredSubmission]  # oldest first

    @property
    def receipt(self) -> StoredSubmission | None:
        """The last that gave this version."""
        own = self.version and (self.version.bot_id, self.version.number)
        return next((r for r in reversed(self.receipts) if (r.bot_id, r.version) == own), None)

    @property
    def state(self) -> State:
        if any(one and one.disqualified for one in (self.person, self.team)):
            return "disqualified"
        if self.version:
            return "earlier version" if self.receipts and self.receipts[-1].state == "failed" else "entered"
        if not self.receipts:
            return "missing"
        return "did not play" if any(receipt.version for receipt in self.receipts) else "failed"

    @property
    def is_late(self) -> bool:
        """A course system says only that it was late, so any extension excuses it."""
        last = self.receipt or next(reversed(self.receipts), None)
        return bool(last and last.late) and not any(one and one.deadline for one in (self.person, self.team))


class Marked(NamedTuple):
    student: Student
    rating: float | None
    played: dict[str, Score]  # by each house bot that it has met
    without_luck: dict[str, Share]  # likewise, if their games have been analysed
    mark: float | None = None
    too_near: Sequence[str] = ()

    @property
    def shares(self) -> dict[str, Share]:
        """The best estimates that there are."""
        return {
            name: Share(one.share, *one.interval) for name, one in self.played.items()
        } | self.without_luck


class Sheet(NamedTuple):
    scope: Scope
    scheme: Scheme | None
    rivals: list[str]
    rows: list[Marked]

    def unsettled(self) -> dict[str, list[Version]]:
        """By house bot, the versions too near one of its lines or, with no scheme, that have not met it."""
        found = {
            rival: list(
                {
                    version.id: version
                    for row in self.rows
                    if (version := row.student.version) and row.student.state != "disqualified"
                    if (
                        rival in row.too_near
                        if self.scheme
                        else rival not in row.played and not version.retired
                    )
                }.values()
            )
            for rival in self.rivals
        }
        return {rival: versions for rival, versions in found.items() if versions}


def scope_of(workspace: Workspace, game: str | None, tournament_ids: Sequence[int]) -> Scope:
    """Those tournaments; or else all games under the contest's conditions, or under those last played."""
    with workspace.db.reading() as sql:
        if tournament_ids:
            found = [tournaments.get(sql, number).plan.conditions for number in tournament_ids]
            if any(one != found[0] or game not in (None, one.game) for one in found):
                raise ArenaError(
                    "Those tournaments are not all of that game, rules and limits. Name ones that are."
                )
            return Scope(found[0], tuple(tournament_ids))
        if contest := hosted_contest(workspace):
            return Scope(contest.conditions(game))
        if played := leaderboards.every_leaderboard(sql, game):
            return Scope(played[0].conditions)
    raise ArenaError(
        f"Nothing has been played in {workspace.folder}. Run `arena tournament`, or check --results."
    )


def has_other_boards(workspace: Workspace, scope: Scope) -> bool:
    with workspace.db.reading() as sql:
        return any(board.conditions != scope.conditions for board in leaderboards.every_leaderboard(sql))


def possible_rivals(scope: Scope) -> list[str]:
    return [*house_bots(find_game(scope.conditions.game)), MASTER]


def work_out(workspace: Workspace, scope: Scope, scheme: Scheme | None) -> Sheet:
    game, among = scope.conditions.game, scope.tournament_ids
    with workspace.db.reading() as sql:
        board_id = leaderboards.find(sql, scope.conditions)
        tallies = allow_for_form(leaderboards.tallies(sql, board_id, among=among)) if board_id else []
        halves = luck.halves(sql, board_id, among) if board_id else []
        known = {version.id: version for version in bots.every_version(sql, game)}
        if among:
            field = [known[v] for number in among for v in tournaments.get(sql, number).version_ids]
        else:
            met = {version for tally in tallies for version in tally.pair}
            field = [version for version in known.values() if version.id in met]
        house = {v.name: v for v in field if v.house and (among or v.current)}
        students = _students(sql, scope, field, hosted_contest(workspace))
    scores = {side.pair: side.score for side in sides([merged(tallies)])}
    analysed = {frozenset((half.first, half.second)) for half in halves}
    sharper = {
        pair: one for pair, one in without_luck.shares(tallies, halves).items() if frozenset(pair) in analysed
    }
    listed = list(dict.fromkeys(student.version.id for student in students if student.version))
    ratings = {placing.bot: placing.mu for placing in rank_by_id(tallies, listed) if placing.rank}
    rows = []
    for student in students:
        own = student.version.id if student.version else 0
        pairs = {name: (own, rival.id) for name, rival in house.items()}
        row = Marked(
            student,
            rating=ratings.get(own),
            played={name: scores[pair] for name, pair in pairs.items() if pair in scores},
            without_luck={name: sharper[pair] for name, pair in pairs.items() if pair in sharper},
        )
        rows.append(_marked(row, scheme) if scheme else row)
    wanted = {*house, *(line.rival for line in scheme.lines)} if scheme else house
    return Sheet(
        scope, scheme, [name for name in possible_rivals(scope) if name != MASTER or name in wanted], rows
    )


def _marked(row: Marked, scheme: Scheme) -> Marked:
    """Where a person must decide, or games are still to be played, the mark is left blank."""
    if row.student.state in ("missing", "did not play", "disqualified"):
        return row
    if row.student.state == "failed":
        return row._replace(mark=0)
    near = scheme.too_near(row.shares)
    has_met_them = all(rival in row.shares for rival in near)
    return row._replace(
        mark=scheme.mark(row.shares, row.student.is_late) if has_met_them else None, too_near=near
    )


def _students(sql: Connection, scope: Scope, field: list[Version], contest: Contest | None) -> list[Student]:
    game, owned, students = scope.conditions.game, stored.owners(sql), []
    in_field = {owned[version.bot_id]: version for version in field if version.bot_id in owned}
    for person in owners.students(sql):
        owner = competitors.entrant_for(sql, person)
        version = (
            in_field.get(owner.id) if scope.tournament_ids else entries.entry(sql, owner.id, game, contest)
        )
        receipts = [receipt for receipt in stored.submissions_of(sql, owner.id) if receipt.game == game]
        students.append(Student(person.name, person, owner if person.team_id else None, version, receipts))
    if not contest:
        nobodys = {v.bot_id: v for v in field if not v.house and v.bot_id not in owned}
        if not scope.tournament_ids:  # the current one need not be the newest
            nobodys |= {v.bot_id: v for v in field if v.current and v.bot_id in nobodys}
        students += [Student(v.name, None, None, v, []) for v in nobodys.values() if not v.forgotten]
    if not students:
        raise ArenaError(
            "There are no competitors, and only house bots have played. Check --results and --db."
        )
    return students
