"""A competitor's own submissions and versions: listing them, going back to one, and opening one to edit."""

from datetime import UTC
from typing import NamedTuple

from arena.contest import uploads
from arena.errors import Refusal
from arena.people import entries
from arena.site import paths
from arena.store import bots, leaderboards, submissions
from arena.store import people as stored
from arena.store.bots import Version
from arena.store.contest import Contest
from arena.store.database import Connection
from arena.store.people import Competitor
from arena.store.submissions import LateUpload, StoredSubmission
from arena.store.workspace import Workspace

_LARGEST_SCRIPT_MB = 1  # A browser keeps only a few MiB for a site.


class MySubmissions(NamedTuple):
    """All that one competitor has sent for one game, and which version is their entry."""

    game: str
    entry: Version | None
    versions: list[Version]  # newest first
    submissions: list[StoredSubmission]  # newest first
    late: set[int]  # the ids of the submissions that came after the competitor's deadline
    pages: dict[int, str]  # the path of each bot's public page, by bot id, if it has one
    members: dict[int, str]  # the names of the members who have sent submissions, by id
    last_upload: StoredSubmission | LateUpload | None  # by whoever is signed in, not a teammate
    before_team: list[Version]  # what the member who is signed in had submitted for themselves

    def sent_as(self, version: Version) -> StoredSubmission | None:
        """Return the newest submission that gave a version, or None if the organiser stored that version."""
        return next((one for one in self.submissions if one.version_id == version.id), None)

    def is_entry(self, submission: StoredSubmission) -> bool:
        return self.entry is not None and submission.version_id == self.entry.id


def of_game(
    workspace: Workspace, contest: Contest, competitor: Competitor, game: str | None
) -> MySubmissions:
    """Return a competitor's submissions for a game, by default the one that they last submitted for."""
    deadline = contest.deadline_for(competitor)
    with workspace.db.reading() as sql:
        newest_first = reversed(submissions.submissions_of(sql, competitor.id))
        sent = [one for one in newest_first if one.game in contest.games]
        game = contest.conditions(game or (sent[0].game if sent else next(iter(contest.games)))).game
        versions = sorted(entries.own_versions(sql, competitor.id, game), reverse=True)
        board_id = leaderboards.find(sql, contest.games[game]) or 0
        pages = {version.bot_id: paths.bot(board_id, version.bot_id) for version in versions}
        sent = [one for one in sent if one.game == game]
        return MySubmissions(
            game=game,
            entry=entries.entry(sql, competitor.id, game, contest),
            versions=versions,
            submissions=sent,
            late={one.id for one in sent if deadline and one.received_at.replace(tzinfo=UTC) > deadline},
            pages={bot_id: page for bot_id, page in pages.items() if (workspace.site / page).is_file()},
            members={
                number: stored.get_competitor(sql, number).name
                for number in {one.member_id for one in sent if one.member_id}
            },
            last_upload=_last_upload(sql, competitor, game, sent),
            before_team=entries.own_versions(sql, competitor.member_id, game) if competitor.member_id else [],
        )


def _last_upload(
    sql: Connection, competitor: Competitor, game: str, sent: list[StoredSubmission]
) -> StoredSubmission | LateUpload | None:
    taken = next((one for one in sent if one.member_id == competitor.member_id), None)
    late = submissions.last_late(sql, competitor.person_id, game)
    return late if late and not (taken and taken.received_at > late.arrived_at) else taken


def listed(
    workspace: Workspace, competitor: Competitor, number: int | None = None
) -> list[tuple[StoredSubmission, bool]]:
    """Return a competitor's submissions, oldest first, each with whether its version is in play.

    With a `number`, only that submission is returned.
    """
    with workspace.db.reading() as sql:
        own = submissions.submissions_of(sql, competitor.id, number)
        games = {submission.game for submission in own if submission.version}
        playing = {version.id for game in games for version in bots.active(sql, game)}
    return [(submission, submission.version_id in playing) for submission in own]


def choose(workspace: Workspace, contest: Contest, competitor: Competitor, version_id: int) -> Version:
    """Make one of a competitor's earlier versions their entry again, if the contest is open to them."""
    with workspace.db.writing() as sql:
        contest.check_open(competitor)
        version = own_version(sql, competitor, version_id)
        contest.conditions(version.game)
        uploads.check_pseudonym(competitor, version)
        entries.choose(sql, competitor.id, version, contest)
    return version


def own_version(sql: Connection, competitor: Competitor, version_id: int) -> Version:
    """Return the version with this id, or raise Refusal if it is not this competitor's."""
    for version in entries.own_versions(sql, competitor.id):
        if version.id == version_id:
            return version
    raise Refusal("not_found", "That is not one of your versions.")


def editable(workspace: Workspace, competitor: Competitor, game: str) -> list[Version]:
    """Return a competitor's versions that are a single Python file, newest first."""
    with workspace.db.reading() as sql:
        own = entries.own_versions(sql, competitor.id, game)
    return sorted((version for version in own if version.is_python_script), reverse=True)


def script(workspace: Workspace, competitor: Competitor, version_id: int) -> bytes:
    """Return the file of a competitor's own version. Raises Refusal if the editor cannot open it."""
    with workspace.db.reading() as sql:
        version = own_version(sql, competitor, version_id)
        if not version.is_python_script:
            raise Refusal("not_found", f"The editor opens one Python file, and {version.label} is not that.")
        (source,) = bots.bundle(sql, version.digest).files().values()
    if len(source) > _LARGEST_SCRIPT_MB << 20:
        raise Refusal("size", f"{version.label} is over the editor's limit of {_LARGEST_SCRIPT_MB} MiB.")
    return source
