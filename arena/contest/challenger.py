"""Plays the challenges, one at a time, so that the checks and the ladder keep most of the machine."""

import time
from collections.abc import Callable

from msgspec.structs import replace

from arena.bots import Submission
from arena.contest.challenges import GAMES
from arena.contest.chore import PoolChore, complain
from arena.games.dice import new_secret
from arena.people import entries
from arena.play import lookup
from arena.play.lookup import Bot
from arena.play.match import play_match
from arena.play.session import Session
from arena.runner.pools import Pool
from arena.store import bots, challenges, tournaments
from arena.store.challenges import Bout, Challenge
from arena.store.contest import Contest
from arena.store.workspace import Workspace


class Challenger(PoolChore):
    """While any tournament is unfinished, it rests for as long as it has just played."""

    def __init__(self, workspace: Workspace, contest: Contest, new_pool: Callable[[], Pool]) -> None:
        super().__init__("Playing challenges", new_pool)
        self._workspace, self._db, self._contest = workspace, workspace.db, contest
        self._rested_at = 0.0

    def step(self) -> bool:
        with self._db.reading() as sql:
            waiting = challenges.queue(sql)
            if not waiting or (time.monotonic() < self._rested_at and tournaments.ids(sql, finished=False)):
                return False
        pool, began = self.pool, time.monotonic()  # if there is no pool to be had, it stays in the queue
        try:
            bouts = self._play(pool, waiting[0])
        except Exception as error:  # which may quote the rival's source, so it is for the organiser alone
            complain(f"Challenge {waiting[0].id}", error)
            self.rest()
            bouts = []
        with self._db.writing() as sql:
            challenges.settle(sql, waiting[0].id, bouts)
        self._rested_at = 2 * time.monotonic() - began
        return True

    def _play(self, pool: Pool, challenge: Challenge) -> list[Bout]:
        """What the rival wrote is never stored, and nor are the names, which may change."""
        with self._db.reading() as sql:
            own = {version.id for version in entries.own_versions(sql, challenge.competitor_id)}
        session = Session(pool, self._contest.conditions(challenge.game), new_secret(None))
        sides = play_match(session, self._stored(challenge.version_id), self._rival(challenge), GAMES)
        return [
            Bout(
                seat, replace(saved.seen_by((0, 1) if challenge.rival_id in own else (seat,)), names=("", ""))
            )
            for played, seat in sides
            for saved in played.games()
        ]

    def _rival(self, challenge: Challenge) -> Bot:
        if challenge.rival_id:
            return self._stored(challenge.rival_id)
        with self._db.reading() as sql:
            kept = bots.find(
                sql, challenge.game, str(challenge.house_bot)
            )  # the version that the contest has
        if kept and kept.house:
            return self._stored(kept.id)
        return lookup.find(self._workspace, challenge.game, str(challenge.house_bot))

    def _stored(self, version_id: int) -> Bot:
        with self._db.reading() as sql:
            version = bots.get(sql, version_id)
            bot = Submission(version.name, version.language, bots.bundle(sql, version.digest))
        return Bot(version.label, bot, version.house)
