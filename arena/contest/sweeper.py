"""Deletes the builds that a contest has no more use for, or each submission would leave one behind."""

import time

from arena.contest.chore import Chore
from arena.runner.build import discard_builds
from arena.store import contest as contest_queries
from arena.store.workspace import Workspace

_PAUSE_SECONDS = 20


class Sweeper(Chore):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__("Sweeping the cache")
        self._workspace = workspace
        self._due = 0.0

    def step(self) -> bool:
        if time.monotonic() >= self._due:
            with self._workspace.db.reading() as sql:
                spent = contest_queries.spent_digests(sql)
            discard_builds(self._workspace.cache, spent)
            self._due = time.monotonic() + _PAUSE_SECONDS
        return False
