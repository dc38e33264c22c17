"""Checks a bot on this machine, and stores it if it works."""

from typing import NamedTuple

from arena.bots import Submission
from arena.errors import ArenaError
from arena.play import lookup
from arena.play.check import check
from arena.play.lookup import Bot
from arena.records.check_report import CheckReport
from arena.records.record import Conditions
from arena.reports.history import every_version
from arena.runner.pools import Pool
from arena.store import assignments, people
from arena.store.bots import Version
from arena.store.workspace import Workspace


class Submitted(NamedTuple):
    """A bot's check report and, if it passed, its stored version and whether that version is new."""

    report: CheckReport
    version: Version | None = None  # if it passed
    new: bool = False


def submit(
    workspace: Workspace, pool: Pool, conditions: Conditions, bot: Submission, seed: int, fresh: bool
) -> Submitted:
    """Check a bot and, if it passes, store it as the current version under its name."""
    lookup.check_name_is_free(conditions.game, bot.name)
    with workspace.db.reading() as sql:
        if people.pseudonym_of(sql, bot.name) and assignments.every_assignment(sql):
            raise ArenaError(
                f"{bot.name} is a student, whose marks go by what they handed in. To mark them on this bot, "
                "accept it with `arena appeal`. To store it as nobody's, give it another name."
            )
    candidate = Bot(bot.name, bot)
    if not (report := check(pool, conditions, candidate, seed, fresh)).ok:
        return Submitted(report)
    known = {version.id for version in every_version(workspace, conditions.game)}
    version = lookup.store(workspace, conditions.game, candidate)
    return Submitted(report, version, new=version.id not in known)
