"""The rank and rating of every version in a contest, for competitors' own pages."""

import threading
import time
from collections import Counter
from typing import NamedTuple

from arena.site.header import public_view
from arena.stats import ranking
from arena.stats.form import allow_for_form
from arena.stats.ranking import Placing
from arena.store import bots, contest_queries, leaderboards, submissions
from arena.store.contest import Contest
from arena.store.database import Connection
from arena.store.workspace import Workspace

_REUSE = 10  # Ratings are reused for this many times as long as they took to work out.


class VersionRating(NamedTuple):
    """A version's rating, with its rank on the leaderboard or the rank that it would have there."""

    placing: Placing
    among: int  # the number of ranked bots, counting this one
    is_listed: bool  # whether the leaderboard has this version


class _Fit(NamedTuple):
    ratings: dict[int, VersionRating]
    state: object
    reused_until: float


class OwnRatings:
    """Rates every version in a contest, for competitors' own pages.

    It uses only public results, so a frozen leaderboard gives nothing away. Requests share the cached
    ratings.
    """

    def __init__(self, workspace: Workspace, contest: Contest) -> None:
        self._db, self._contest = workspace.db, contest
        self._lock = threading.Lock()
        self._fits: dict[str, _Fit] = {}

    def of_game(self, game: str) -> dict[int, VersionRating]:
        """Return the rating of each version that has played, by its id."""
        with self._lock:
            fit, began = self._fits.get(game), time.monotonic()
            if fit and began < fit.reused_until:
                return fit.ratings
            with self._db.reading() as sql:
                state = contest_queries.public_state(sql, self._contest)
                if not (fit and fit.state == state):
                    ratings = self._rate(sql, game)
                    fit = self._fits[game] = _Fit(ratings, state, began + _REUSE * (time.monotonic() - began))
            return fit.ratings

    def _rate(self, sql: Connection, game: str) -> dict[int, VersionRating]:
        owners = submissions.owners(sql)
        with public_view(sql, self._contest):
            if not (board_id := leaderboards.find(sql, self._contest.games[game])):
                return {}
            tallies = allow_for_form(leaderboards.tallies(sql, board_id))
            active = [version.id for version in bots.active(sql, game)]
            owner = {version.id: owners.get(version.bot_id) for version in bots.every_version(sql, game)}
        listed = [placing for placing in ranking.rank_by_id(tallies, active) if placing.rank]
        sizes = Counter(placing.group for placing in listed)
        ratings = {placing.bot: VersionRating(placing, sizes[placing.group], True) for placing in listed}

        everyone = [placing for placing in ranking.rank_by_id(tallies, list(owner)) if placing.rank]
        in_play = [placing for placing in everyone if placing.bot in ratings]
        for placing in everyone:
            if placing.bot not in ratings:  # rank it as if it took the place of its owner's entry
                rivals = [
                    other
                    for other in in_play
                    if other.group == placing.group and owner[other.bot] != owner[placing.bot]
                ]
                rank = 1 + sum((other.rank or 0) < (placing.rank or 0) for other in rivals)
                ratings[placing.bot] = VersionRating(placing._replace(rank=rank), len(rivals) + 1, False)
        return ratings
