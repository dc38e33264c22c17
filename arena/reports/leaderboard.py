"""Builds a leaderboard by fitting ratings to the stored results and ranking the bots."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec

from arena.errors import ArenaError
from arena.stats import ranking, without_luck
from arena.stats.form import allow_for_form
from arena.stats.luck import Half
from arena.stats.ranking import Placing
from arena.stats.score import Tally
from arena.store import bots, leaderboards, luck
from arena.store.bots import Version
from arena.store.database import Connection
from arena.store.leaderboards import StoredLeaderboard
from arena.store.workspace import Workspace


class RatedBot(NamedTuple):
    """One row of a leaderboard: a bot's version, with its rating and its forfeits by cause."""

    version: Version
    placing: Placing  # its `bot` is the version's id
    forfeits: Counter[str]
    without_luck: Placing | None = None  # if the luck of any of the leaderboard's games is known

    def as_json(self) -> dict[str, Any]:
        placing, rated = self.placing, self.placing.rank is not None
        return {
            "name": self.version.name,
            "version": self.version.number,
            "mu": round(placing.mu, 4),
            "sigma": round(placing.sigma, 4),
            "games": placing.score.games,
            **placing.score.as_json(),
            "rank": placing.rank,
            "rank_range": [placing.best_rank, placing.worst_rank] if rated else None,
            "interval": [round(placing.low, 4), round(placing.high, 4)] if rated else None,
            "group": placing.group,
            "beats_next": None if placing.beats_next is None else round(placing.beats_next, 4),
            "close_to_next": placing.close_to_next,
            "forfeits": self.forfeits.total(),
            "language": self.version.language,
            "without_luck": _rating_json(self.without_luck) if self.without_luck else None,
        }


class Leaderboard(NamedTuple):
    """The ranking of a game's active bots under one set of rules and limits."""

    game: str
    board: StoredLeaderboard | None  # None before the game's first tournament
    rows: list[RatedBot]  # one for each active bot's current version, best first
    tallies: list[Tally]  # of all versions, by id, with `first` in seat 0
    others: list[StoredLeaderboard]  # the same game's leaderboards under other conditions
    unanalysed: int = 0  # the number of rated games whose luck has not been worked out

    def circles(self) -> list[list[str]]:
        """Return cycles of bots' names, in which each bot beats the next and the last beats the first."""
        ids, tallies = ranking.numbered(self.tallies, [row.version.id for row in self.rows])
        found = ranking.circles(tallies, range(len(self.rows)))
        names = {row.version.id: row.version.name for row in self.rows}
        return [[names[ids[bot]] for bot in circle] for circle in found]

    def remarks(self) -> list[str]:
        """Return sentences on what the ranking alone would hide, such as bots that are too close to order."""
        remarks = []
        if self.board and not self.board.conditions.sandboxed:
            remarks.append("These games were played with no sandbox, so a bot could have cheated.")
        pairs = zip(self.rows, self.rows[1:], strict=False)
        close = [f"{a.version.name} from {b.version.name}" for a, b in pairs if a.placing.close_to_next]
        if close:
            more = f", nor {len(close) - 3} more pairs of neighbours" if len(close) > 4 else ""
            remarks.append(f"The games cannot yet tell {', nor '.join(close[:3] if more else close)}{more}.")
        if any(row.placing.group for row in self.rows):
            remarks.append(
                "No games connect the groups, so each is ranked apart and their ratings do not compare."
            )
        for circle in self.circles():
            remarks.append(
                f"Results go in a circle, which a ranking hides: {' beats '.join([*circle, circle[0]])}."
            )
        return remarks

    def as_json(self) -> dict[str, Any]:
        return {
            "game": self.game,
            "bots": [row.as_json() for row in self.rows],
            "board": _board_json(self.board) if self.board else None,
            "other_boards": list(map(_board_json, self.others)),
            "remarks": self.remarks(),
        }


def read(workspace: Workspace, game: str, board_id: int | None = None) -> Leaderboard:
    """Build a leaderboard as `load` does, in a transaction of its own."""
    with workspace.db.reading() as sql:
        return load(sql, game, board_id)


def load(sql: Connection, game: str, board_id: int | None = None) -> Leaderboard:
    """Build one of a game's leaderboards: the one with that id, or else the one last played."""
    known = leaderboards.every_leaderboard(sql, game)
    board = next((board for board in known if board_id in (None, board.id)), None)
    if board is None and board_id is not None:
        raise ArenaError(
            f"{game} has no leaderboard {board_id}. `arena leaderboard` names those that it has."
        )
    tallies = allow_for_form(leaderboards.tallies(sql, board.id)) if board else []
    forfeits = leaderboards.forfeit_counts(sql, board.id) if board else {}
    active = {version.id: version for version in bots.active(sql, game)}
    halves = luck.halves(sql, board.id) if board else []
    luck_free = _place_without_luck(tallies, halves, list(active)) if halves else {}
    return Leaderboard(
        game=game,
        board=board,
        rows=[
            RatedBot(
                active[placing.bot], placing, forfeits.get(placing.bot, Counter()), luck_free.get(placing.bot)
            )
            for placing in ranking.rank_by_id(tallies, list(active))
        ],
        tallies=tallies,
        others=[other for other in known if other is not board],
        unanalysed=sum(tally.score.games for tally in tallies) - sum(half.sums.games for half in halves),
    )


def _place_without_luck(
    tallies: Sequence[Tally], halves: Sequence[Half], version_ids: Sequence[int]
) -> dict[int, Placing]:
    """Rank the bots with luck taken out, and return the placings of those that have played, by version id."""
    ids, numbered = ranking.numbered(tallies, version_ids)
    number = {version: place for place, version in enumerate(ids)}
    halves = [half._replace(first=number[half.first], second=number[half.second]) for half in halves]
    placings = without_luck.rank(len(ids), numbered, halves, range(len(version_ids)))
    return {ids[placing.bot]: placing._replace(bot=ids[placing.bot]) for placing in placings if placing.rank}


def _rating_json(placing: Placing) -> dict[str, Any]:
    return {
        "mu": round(placing.mu, 4),
        "sigma": round(placing.sigma, 4),
        "rank": placing.rank,
        "interval": [round(placing.low, 4), round(placing.high, 4)],
    }


def _board_json(board: StoredLeaderboard) -> dict[str, Any]:
    return {"id": board.id, "label": board.conditions.label, **msgspec.to_builtins(board.conditions)}
