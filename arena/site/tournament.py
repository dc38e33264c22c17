"""Gathers what a tournament's page shows."""

from datetime import datetime
from itertools import combinations
from typing import NamedTuple

from arena.schedule.format import sides
from arena.schedule.knockout import Knockout
from arena.schedule.walk import format_of
from arena.site import paths
from arena.site.charts import GRID_BOTS, Grid
from arena.site.field import Field
from arena.site.paths import Link
from arena.stats.score import Score
from arena.store import tournaments
from arena.store.database import Connection

BRACKET_STAGES = 4  # Earlier stages are too tall to draw, and are listed as rounds.
MOST_ROUNDS = 12
MOST_PAIRINGS = 32  # of one tournament, that have a page
_UNPLAYED = Score()


class Summary(NamedTuple):
    """One tournament's line in a list of tournaments."""

    id: int
    title: str
    path: str
    board: Link
    format: str
    bots: int
    games: int
    when: datetime
    finished: bool
    seeded: bool
    sandboxed: bool
    winners: list[Link]


class TournamentPage:
    """The contents of a tournament's page. It holds the secret only once the tournament has finished."""

    def __init__(self, sql: Connection, field: Field, tournament_id: int) -> None:
        tournament = tournaments.get(sql, tournament_id)
        self.plan = plan = tournament.plan
        self.ids = ids = tournament.version_ids
        finished = tournament.finished_at is not None
        self.sandbox, self.commitment = tournament.sandbox, tournament.commitment
        self.secret = tournament.secret.hex() if finished else None
        self.schedule = schedule = format_of(plan)
        self.games = range(tournament.first_game, tournament.first_game + schedule.most_games)
        self.bots = [field.link(version, label) for version, label in zip(ids, plan.labels(), strict=True)]

        results = tournaments.results(sql, tournament) if finished else []
        self.standings = schedule.standings(results) if finished else []
        stages = schedule.layout(results) if finished else []
        self.bracket = stages[-BRACKET_STAGES:] if isinstance(schedule, Knockout) else []
        self.rounds = list(enumerate(stages[: len(stages) - len(self.bracket)], 1))[-MOST_ROUNDS:]
        self._scores: dict[tuple[int, int], Score] = {}
        for side in sides(results):
            total = self.score(*side.pair) + side.score
            self._scores[side.pair] = field.with_form(ids[side.first], ids[side.second], total)
        self._order = [standing.entrant for standing in self.standings]
        shown = self._pairs_shown()
        self.pairings = {
            pair: paths.tournament_pairing(tournament_id, *pair) for pair in shown[:MOST_PAIRINGS]
        }
        self.unlinked = len(shown) - len(self.pairings)  # the number of pairings with no page

        # A ladder's standings count earlier games too, so a bot may top them without playing.
        played = [standing for standing in self.standings if standing.score.games]
        self.winning_place = best = played[0].place if played else 0
        self.idle_leaders = [
            self.bots[standing.entrant] for standing in self.standings if standing.place < best
        ]
        self.summary = Summary(
            id=tournament.id,
            title=tournament.title or f"Tournament {tournament.id}",
            path=paths.tournament(tournament.id),
            board=Link(field.game.title, field.path),
            format=plan.format.replace("-", " ").capitalize(),
            bots=len(ids),
            games=tournaments.totals(sql, tournament.id).games,
            when=tournament.finished_at or tournament.started_at,
            finished=finished,
            seeded=plan.seeded,
            sandboxed=plan.conditions.sandboxed,
            winners=[self.bots[standing.entrant] for standing in played if standing.place == best],
        )

    def score(self, entrant: int, other: int) -> Score:
        return self._scores.get((entrant, other), _UNPLAYED)

    def pairing_path(self, entrant: int, other: int | None) -> str | None:
        if other is None:
            return None
        return self.pairings.get((entrant, other)) or self.pairings.get((other, entrant))

    def grid(self) -> Grid | None:
        """Return the head-to-head table, or None if the page shows rounds or a bracket instead."""
        if self.bracket or self.rounds or not (order := self._order):
            return None
        return Grid.of(
            [self.bots[entrant] for entrant in order],
            lambda row, column: self.score(order[row], order[column]),
            lambda row, column: self.pairing_path(order[row], order[column]),
        )

    def _pairs_shown(self) -> list[tuple[int, int]]:
        """Return the pairs of entrants whose result the page shows, the best placed first."""
        place = {entrant: at for at, entrant in enumerate(self._order)}
        if stages := [*self.bracket, *(matches for _, matches in self.rounds)]:
            shown = {side.pair for stage in stages for match in stage for side in sides([match.tallies])}
        else:
            shown = set(combinations(self._order[:GRID_BOTS], 2))
        met = [pair for pair in shown if place[pair[0]] < place[pair[1]] and self.score(*pair).games]
        return sorted(met, key=lambda pair: (place[pair[1]], place[pair[0]]))
