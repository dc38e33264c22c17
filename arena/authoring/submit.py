"""Checks a bot, and stores it if it works."""

from typing import NamedTuple

from arena.authoring import resolve
from arena.authoring.check import Report, check
from arena.authoring.resolve import Contender
from arena.bots import Submission
from arena.records.record import Conditions
from arena.results.history import stored_versions
from arena.runner.pools import Pool
from arena.store.bots import Version
from arena.store.workspace import Workspace


class Submitted(NamedTuple):
    report: Report
    version: Version | None = None  # if it passed
    new: bool = False


def submit(
    workspace: Workspace, pool: Pool, conditions: Conditions, bot: Submission, seed: int, fresh: bool
) -> Submitted:
    resolve.check_name_is_free(conditions.game, bot.name)
    contender = Contender(bot.name, bot)
    if not (report := check(pool, conditions, contender, seed, fresh)).ok:
        return Submitted(report)
    known = {version.id for version in stored_versions(workspace, conditions.game)}
    version = resolve.store(workspace, conditions.game, contender)
    return Submitted(report, version, new=version.id not in known)
