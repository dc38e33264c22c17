"""Who may submit what, and what becomes of a submission once it is checked."""

from datetime import datetime, timedelta

from arena.authoring import resolve
from arena.authoring.check import Report
from arena.bundle import Submission, read_upload
from arena.bundle.listing import list_zip
from arena.contest import Refusal
from arena.contest.settings import Contest
from arena.errors import ArenaError
from arena.store import bots
from arena.store import contest as stored
from arena.store.contest import Competitor, Receipt
from arena.store.database import Connection
from arena.store.tables import now
from arena.store.workspace import Workspace
from arena.support.names import name_key
from arena.support.resources import MASTER
from arena.support.text import counted

MOST_WAITING = 5  # of one competitor's
MOST_NAMES = 5  # that one competitor may take in a game, beside their own
_HOUR = timedelta(hours=1)


def check_open(contest: Contest) -> None:
    if not contest.is_open():
        raise Refusal("closed", f"The contest took submissions until {contest.deadline_text}.")


def check_size(contest: Contest, size: int) -> None:
    if size > contest.upload_mb << 20:
        raise Refusal(
            "size",
            f"The bot is over this contest's limit of {contest.upload_mb} MiB, packed or unpacked. "
            "Leave out what it does not need to play.",
        )


def check_room(workspace: Workspace, contest: Contest, competitor: Competitor) -> None:
    with workspace.db.reading() as sql:
        _check_room(sql, contest, competitor)


def _check_room(sql: Connection, contest: Contest, competitor: Competitor) -> None:
    own = stored.receipts_of(sql, competitor.id)
    recent = [receipt for receipt in own if receipt.received_at > now() - _HOUR]
    if len(recent) >= contest.submissions_per_hour:
        wait = recent[-contest.submissions_per_hour].received_at + _HOUR - now()
        raise Refusal(
            "rate",
            f"You may submit {counted(contest.submissions_per_hour, 'time')} an hour. Try again in "
            f"{counted(int(wait.total_seconds() // 60) + 1, 'minute')}; `arena check` has no limit.",
        )
    if sum(receipt.state == "queued" for receipt in own) >= MOST_WAITING:
        raise Refusal("rate", f"You have {MOST_WAITING} submissions in the queue. Wait until one is checked.")
    if len(stored.queue(sql)) >= contest.queue_length:
        raise Refusal(
            "busy", f"The queue is full, with {counted(contest.queue_length, 'submission')}. Try again soon."
        )


def unpack(contest: Contest, filename: str, data: bytes, name: str | None) -> Submission:
    try:
        listed = list_zip(data).values() if filename.rstrip().lower().endswith(".zip") else ()
        check_size(contest, sum(entry.size for entry in listed))
        return read_upload(filename.rstrip(), data, name)
    except Refusal:
        raise
    except ArenaError as error:
        raise Refusal("bot", str(error)) from None


def admit(
    workspace: Workspace,
    contest: Contest,
    competitor: Competitor,
    game: str,
    bot: Submission,
    received_at: datetime,
) -> Receipt:
    with workspace.db.writing() as sql:
        _check_room(sql, contest, competitor)
        _check_name(sql, competitor, game, bot.name)
        return stored.enqueue(sql, competitor.id, game, bot, received_at)


def receipts(
    workspace: Workspace, competitor: Competitor, number: int | None = None
) -> list[tuple[Receipt, bool]]:
    """Theirs, oldest first, or that one of theirs; each with whether its version is in play."""
    with workspace.db.reading() as sql:
        own = stored.receipts_of(sql, competitor.id, number)
        games = {receipt.game for receipt in own if receipt.version}
        playing = {(version.bot_id, version.number) for game in games for version in bots.active(sql, game)}
    return [(receipt, (receipt.bot_id, receipt.version) in playing) for receipt in own]


def conclude(sql: Connection, receipt: Receipt, report: Report) -> None:
    """A bot that passed becomes its owner's one entry in that game. Concluding twice is harmless."""
    if (bot := stored.queued_bot(sql, receipt.id)) is None:
        return
    if _is_anothers(sql, receipt.competitor_id, receipt.game, bot.name):  # the organiser's, since it came
        report = Report(False, f"The name {bot.name} has just been taken. Choose another.", False)
    if not report.ok:
        stored.settle(sql, receipt.id, report.text)
        return
    known = bots.every_version(sql, receipt.game)
    before = entry(sql, receipt.competitor_id, receipt.game)
    version = bots.submit(sql, receipt.game, bot)
    if before and before.bot_id != version.bot_id:
        bots.set_retired(sql, before.bot_id, True)
        bots.set_retired(sql, version.bot_id, before.retired)  # a new name does not undo `arena retire`
    stored.settle(sql, receipt.id, report.text, version, all(version.id != v.id for v in known))


def entry(sql: Connection, competitor_id: int, game: str) -> bots.Version | None:
    """The current version of the bot that they last submitted with success."""
    passed = [r for r in stored.receipts_of(sql, competitor_id) if r.game == game and r.state == "passed"]
    return bots.find(sql, game, passed[-1].name) if passed else None


def _check_name(sql: Connection, competitor: Competitor, game: str, name: str) -> None:
    try:
        resolve.check_name_is_free(game, name)
    except ArenaError as error:
        raise Refusal("name", str(error)) from None
    own = stored.receipts_of(sql, competitor.id)
    used = {name_key(r.name): r.name for r in own if r.game == game and r.state != "failed"}
    if name_key(name) in used:
        return
    if name_key(name) == MASTER:  # but whoever has it already keeps it
        raise Refusal("name", f"The name {name} belongs to a house bot. Give your bot another (--name).")
    namesake = stored.find_competitor(sql, name)
    if (
        (namesake and namesake.id != competitor.id)
        or stored.is_claimed(sql, game, name)
        or _is_anothers(sql, competitor.id, game, name)
    ):
        raise Refusal("name", f"The name {name} belongs to someone else. Give your bot another (--name).")
    if not namesake and len(used.keys() - {name_key(competitor.name)}) >= MOST_NAMES:
        raise Refusal(
            "name", f"You may take {MOST_NAMES} names. Use one of yours (--name): {', '.join(used.values())}."
        )


def _is_anothers(sql: Connection, competitor_id: int, game: str, name: str) -> bool:
    """Whether a stored bot has that name, and they did not submit it."""
    found = bots.find(sql, game, name)
    return bool(found and all(r.bot_id != found.bot_id for r in stored.receipts_of(sql, competitor_id)))
