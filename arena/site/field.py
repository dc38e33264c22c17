"""Gathers what the site shows of one leaderboard: who has played whom, and which pairings get a page."""

from collections import defaultdict
from itertools import combinations, pairwise

from msgspec.structs import replace

from arena.games import find_game
from arena.reports import leaderboard
from arena.reports.leaderboard import RatedBot
from arena.site import paths
from arena.site.charts import GRID_BOTS, Axis, Grid
from arena.site.paths import Link
from arena.stats.score import Score
from arena.store import bots
from arena.store.database import Connection
from arena.store.leaderboards import StoredLeaderboard

RIVALS = 4  # the number of each bot's nearest opponents whose pairing with it has a page
_UNPLAYED = Score()


class Field:
    """One leaderboard's bots and results, arranged for the site's pages. Methods take bots by version id."""

    def __init__(self, sql: Connection, board: StoredLeaderboard) -> None:
        self.id, self.conditions, self.played_at = board
        self.game = find_game(self.conditions.game, self.conditions.version)
        self.label = self.conditions.label
        self.path = paths.leaderboard(board.id)
        self.leaderboard = leaderboard.load(sql, self.game.name, board.id)
        self.rows = self.leaderboard.rows
        self.rated = [row for row in self.rows if row.placing.rank]
        placings = [one for row in self.rated for one in (row.placing, row.without_luck) if one]
        self.axis = Axis.over(end for placing in placings for end in (placing.low, placing.high))
        self.versions = {version.id: version for version in bots.every_version(sql, self.game.name)}
        self._listed = {row.version.bot_id for row in self.rows}
        self._seated = {tally.pair: tally.score for tally in self.leaderboard.tallies}
        self.games = sum(score.games for score in self._seated.values())
        self.by_seat: dict[int, list[Score]] = defaultdict(lambda: [_UNPLAYED, _UNPLAYED])
        for (first, second), score in self._seated.items():
            self.by_seat[first][0] += score
            self.by_seat[second][1] += score.swapped()
        self.pairings = self._pairings()

    def score(self, bot: int, other: int, seat: int | None = None) -> Score:
        """Return a bot's score in rated games against another, from one seat or from both."""
        first, second = self._seated.get((bot, other), _UNPLAYED), self._seated.get((other, bot), _UNPLAYED)
        return first + second.swapped() if seat is None else second.swapped() if seat else first

    def with_form(self, bot: int, other: int, score: Score) -> Score:
        """Return a score from some of two bots' games, with the allowance for form that all of them show."""
        return replace(score, design_effect=self.score(bot, other).design_effect)

    def opponents(self, row: RatedBot, most: int) -> list[RatedBot]:
        """Return up to `most` rows that this row's bot has played, nearest in the ranking first."""
        place, bot = self.rows.index(row), row.version.id
        met = [at for at, other in enumerate(self.rows) if self.score(bot, other.version.id).games]
        return [self.rows[at] for at in sorted(met, key=lambda at: abs(at - place))[:most]]

    def every_opponent(self, row: RatedBot) -> list[int]:
        """Return the versions that a row's bot has played: the nearest listed first, then the unlisted."""
        listed = [other.version.id for other in self.opponents(row, len(self.rows))]
        met = (other for other in reversed(self.versions) if self.score(row.version.id, other).games)
        return list(dict.fromkeys([*listed, *met]))

    def link(self, bot: int, text: str | None = None) -> Link:
        """Return a link to a bot's page. It has no path if the bot is not on the leaderboard."""
        version = self.versions[bot]
        path = paths.bot(self.id, version.bot_id) if version.bot_id in self._listed else None
        return Link(text or version.name, path)

    def pairing_path(self, bot: int, other: int) -> str | None:
        if (bot, other) in self.pairings or (other, bot) in self.pairings:
            return paths.pairing(self.id, self.versions[bot].bot_id, self.versions[other].bot_id)
        return None

    def pairing_link(self, bot: int, other: int) -> Link:
        return Link(
            f"{self.versions[bot].name} vs. {self.versions[other].name}", self.pairing_path(bot, other)
        )

    def without_luck(self) -> list[RatedBot]:
        """Return the rows as they rank with luck taken out, or an empty list if no game's luck is known."""
        rows = [row._replace(placing=row.without_luck) for row in self.rated if row.without_luck]
        rows.sort(key=lambda row: (row.placing.group, row.placing.rank))
        return rows and rows + [row for row in self.rows if not row.placing.rank]

    def neighbours_in_dispute(self) -> list[tuple[RatedBot, RatedBot, Score]]:
        """Return neighbours that the ranking cannot tell apart, although one clearly wins their own games."""
        pairs = (
            (high, low, self.score(high.version.id, low.version.id)) for high, low in pairwise(self.rated)
        )
        return [
            (high, low, score)
            for high, low, score in pairs
            if high.placing.close_to_next and score.games and score.lean != "even"
        ]

    def grid(self) -> Grid:
        """Return the head-to-head results of the rated bots."""
        ids = [row.version.id for row in self.rated]
        return Grid.of(
            list(map(self.link, ids)),
            lambda row, column: self.score(ids[row], ids[column]),
            lambda row, column: self.pairing_path(ids[row], ids[column]),
        )

    def _pairings(self) -> dict[tuple[int, int], tuple[RatedBot, RatedBot]]:
        """Choose the pairings that get a page, best first.

        A page for each would grow with the square of the bots.
        """
        place = {row.version.id: at for at, row in enumerate(self.rated)}
        pairs = set(combinations(range(min(len(self.rated), GRID_BOTS)), 2))
        for at, row in enumerate(self.rated):
            rivals = (place[rival.version.id] for rival in self.opponents(row, RIVALS))
            pairs.update((min(at, rival), max(at, rival)) for rival in rivals)
        rows = ((self.rated[high], self.rated[low]) for high, low in sorted(pairs, key=lambda p: (sum(p), p)))
        chosen = {(high.version.id, low.version.id): (high, low) for high, low in rows}
        return {ids: pair for ids, pair in chosen.items() if self.score(*ids).games}


def too_close(high: RatedBot, low: RatedBot) -> bool:
    """Say whether the leaderboard cannot tell which of two bots is the better."""
    above, below = high.placing.rank or 0, low.placing.rank or 0
    if below == above + 1:
        return high.placing.close_to_next
    return below <= (high.placing.worst_rank or 0) and above >= (low.placing.best_rank or 0)


def ranking_beside(high: RatedBot, low: RatedBot, score: Score) -> str:
    """Say how the leaderboard's order of two bots compares with `score`, the higher one's result."""
    first, second = high.version.name, low.version.name
    lean, close = score.lean, too_close(high, low)
    if close and lean == "even":
        return "The leaderboard cannot yet tell them apart either."
    if close:
        return (
            "Yet the leaderboard cannot tell them apart, as it asks which does better against the whole "
            "field. One bot can beat another and be no stronger against the rest."
        )
    if lean == "ahead":
        return f"The leaderboard agrees, and puts {first} clearly above {second}."
    if lean == "even":
        return (
            f"Yet the leaderboard puts {first} clearly above {second}, as it also counts their games against "
            "every other bot."
        )
    return (
        f"Yet the leaderboard puts {first} clearly above {second}, as it does better against the other bots."
    )
