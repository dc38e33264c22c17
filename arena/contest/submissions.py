"""What becomes of a submission once it is checked, and which version is a competitor's entry."""

from arena.contest import naming
from arena.errors import Refusal
from arena.people import entries
from arena.records.check_report import CheckReport
from arena.store import bots
from arena.store import people as stored
from arena.store.bots import Version
from arena.store.contest import Contest
from arena.store.database import Connection
from arena.store.people import Competitor, StoredSubmission
from arena.store.workspace import Workspace


def receipts(
    workspace: Workspace, competitor: Competitor, number: int | None = None
) -> list[tuple[StoredSubmission, bool]]:
    """Theirs, oldest first, or that one of theirs; each with whether its version is in play."""
    with workspace.db.reading() as sql:
        own = stored.submissions_of(sql, competitor.id, number)
        games = {receipt.game for receipt in own if receipt.version}
        playing = {(version.bot_id, version.number) for game in games for version in bots.active(sql, game)}
    return [(receipt, (receipt.bot_id, receipt.version) in playing) for receipt in own]


def conclude(
    sql: Connection, receipt: StoredSubmission, report: CheckReport, contest: Contest | None
) -> None:
    """A bot that passed, in time, becomes its owner's entry in that game. Concluding twice is harmless."""
    if (bot := stored.queued_bot(sql, receipt.id)) is None:
        return
    owner, game = stored.get_competitor(sql, receipt.competitor_id), receipt.game
    if owner.disqualified:
        report = CheckReport(False, "You were disqualified before this bot was checked.")
    elif naming.is_anothers(sql, owner.id, game, bot.name):  # the organiser's, since it came
        report = CheckReport(False, f"The name {bot.name} has just been taken. Choose another.")
    if report.ok:
        entries.accept(sql, receipt, bot, report, contest)
    else:
        stored.settle(sql, receipt.id, report)


def choose(workspace: Workspace, contest: Contest, competitor: Competitor, version_id: int) -> Version:
    """Makes a version that once passed their entry again."""
    with workspace.db.writing() as sql:
        contest.check_open(competitor)
        version = own_version(sql, competitor, version_id)
        contest.conditions(version.game)
        naming.check_pseudonym(competitor, version)
        entries.choose(sql, competitor.id, version, contest)
    return version


def own_version(sql: Connection, competitor: Competitor, version_id: int) -> Version:
    for version in entries.own_versions(sql, competitor.id):
        if version.id == version_id:
            return version
    raise Refusal("not_found", "That is not one of your versions.")
