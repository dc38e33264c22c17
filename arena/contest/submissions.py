"""Whose a name is, and what becomes of a submission once it is checked."""

from arena.authoring import resolve
from arena.authoring.check import Report
from arena.contest import Refusal
from arena.errors import ArenaError
from arena.store import bots
from arena.store import contest as stored
from arena.store.contest import Competitor, Receipt
from arena.store.database import Connection
from arena.store.workspace import Workspace
from arena.support.names import name_key
from arena.support.resources import MASTER

MOST_NAMES = 5  # that one competitor may take in a game, beside their own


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


def check_name(sql: Connection, competitor: Competitor, game: str, name: str) -> None:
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
