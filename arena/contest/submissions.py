"""What becomes of a submission once it is checked, and which version is a competitor's entry."""

from datetime import UTC

from arena.bots import Submission
from arena.contest import Refusal, naming
from arena.contest.settings import Contest
from arena.play.check import Report
from arena.store import bots, picks
from arena.store import contest as stored
from arena.store.bots import Version
from arena.store.contest import Competitor, Receipt
from arena.store.database import Connection
from arena.store.workspace import Workspace


def receipts(
    workspace: Workspace, competitor: Competitor, number: int | None = None
) -> list[tuple[Receipt, bool]]:
    """Theirs, oldest first, or that one of theirs; each with whether its version is in play."""
    with workspace.db.reading() as sql:
        own = stored.receipts_of(sql, competitor.id, number)
        games = {receipt.game for receipt in own if receipt.version}
        playing = {(version.bot_id, version.number) for game in games for version in bots.active(sql, game)}
    return [(receipt, (receipt.bot_id, receipt.version) in playing) for receipt in own]


def conclude(sql: Connection, receipt: Receipt, report: Report, contest: Contest | None) -> None:
    """A bot that passed, in time, becomes its owner's entry in that game. Concluding twice is harmless."""
    if (bot := stored.queued_bot(sql, receipt.id)) is None:
        return
    owner, game = stored.get_competitor(sql, receipt.competitor_id), receipt.game
    if owner.disqualified:
        report = Report(False, "You were disqualified before this bot was checked.", False)
    elif naming.is_anothers(sql, owner.id, game, bot.name):  # the organiser's, since it came
        report = Report(False, f"The name {bot.name} has just been taken. Choose another.", False)
    if report.ok:
        accept(sql, receipt, bot, report.text, contest)
    else:
        stored.settle(sql, receipt.id, report.text)


def accept(
    sql: Connection, receipt: Receipt, bot: Submission, report: str, contest: Contest | None = None
) -> Version:
    owner_id, game = receipt.competitor_id, receipt.game
    earlier = bots.find(sql, game, bot.name, 1)
    known, withdrawn = (
        bots.versions_of(sql, [earlier.bot_id] if earlier else []),
        _is_withdrawn(sql, owner_id, game),
    )
    version = bots.submit(sql, game, bot)
    stored.settle(sql, receipt.id, report, version, all(version.id != v.id for v in known))
    _put_in_play(sql, owner_id, game, contest, withdrawn)
    return version


def choose(workspace: Workspace, contest: Contest, competitor: Competitor, version_id: int) -> Version:
    """Makes a version that once passed their entry again."""
    with workspace.db.writing() as sql:
        contest.check_open(competitor)
        version = own_version(sql, competitor, version_id)
        contest.conditions(version.game)
        naming.check_pseudonym(competitor, version)
        picks.choose(sql, competitor.id, version.id)
        bots.set_current(sql, version.bot_id, version.number)
        _put_in_play(
            sql, competitor.id, version.game, contest, _is_withdrawn(sql, competitor.id, version.game)
        )
    return version


def entry(sql: Connection, competitor_id: int, game: str, contest: Contest | None) -> Version | None:
    """The version that counts: the last that they submitted with success, or chose, by their deadline.

    One that the organiser has since stored under that bot's name stands in for it. Whoever is disqualified
    has none, and nor has a member of a team: the team has.
    """
    competitor = stored.get_competitor(sql, competitor_id)
    if competitor.disqualified or competitor.team_id:
        return None
    made = picks.made_by(sql, competitor_id, game)
    deadline = contest.deadline_for(competitor) if contest else None
    if not (in_time := [pick for pick in made if not deadline or pick.at.replace(tzinfo=UTC) <= deadline]):
        return None
    picked = bots.get(sql, in_time[-1].version_id)
    current = bots.find(sql, game, picked.name)
    return current if current and all(current.id != pick.version_id for pick in made) else picked


def realign(sql: Connection, competitor_id: int, game: str, contest: Contest | None) -> None:
    """Leaves only their entry in play, after a change to a deadline, their standing or their team."""
    wanted = entry(sql, competitor_id, game, contest)
    if not (wanted and wanted.current and not wanted.retired):
        _put_in_play(sql, competitor_id, game, contest, _is_withdrawn(sql, competitor_id, game))


def own_versions(sql: Connection, competitor_id: int, game: str | None = None) -> list[Version]:
    own = {r.bot_id for r in stored.receipts_of(sql, competitor_id) if r.bot_id and game in (None, r.game)}
    return bots.versions_of(sql, own)


def own_version(sql: Connection, competitor: Competitor, version_id: int) -> Version:
    for version in own_versions(sql, competitor.id):
        if version.id == version_id:
            return version
    raise Refusal("not_found", "That is not one of your versions.")


def _is_withdrawn(sql: Connection, competitor_id: int, game: str) -> bool:
    """By `arena retire`, which neither a new name nor an old one undoes."""
    own = own_versions(sql, competitor_id, game)
    return bool(own) and all(version.retired for version in own)


def _put_in_play(
    sql: Connection, competitor_id: int, game: str, contest: Contest | None, withdrawn: bool
) -> None:
    wanted = entry(sql, competitor_id, game, contest)
    for bot_id in {version.bot_id for version in own_versions(sql, competitor_id, game)}:
        if wanted:
            bots.set_retired(sql, bot_id, withdrawn or bot_id != wanted.bot_id)
        else:  # not retired, as an extension or a pardon may bring it back
            bots.set_current(sql, bot_id, None)
    if wanted:
        bots.set_current(sql, wanted.bot_id, wanted.number)
