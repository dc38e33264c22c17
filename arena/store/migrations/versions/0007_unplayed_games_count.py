"""Count games that were forfeited without being played in ratings, luck and forfeits."""

import json
import zlib
from collections import defaultdict
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

# Every series that shares its bots, seats and dice with one that was given up. A game that is
# repeated under a seed is rated only in the first series that has it.
_AFFECTED = """
SELECT id, board_id, version0, version1, key, first_game, played FROM series AS own WHERE EXISTS (
    SELECT 1 FROM series WHERE board_id = own.board_id AND version0 = own.version0
    AND version1 = own.version1 AND key = own.key AND played < wins + draws + losses
) ORDER BY id
"""
_RATE = """
UPDATE series SET rated_wins = :wins, rated_draws = :draws, rated_losses = :losses WHERE id = :id
"""
_FORFEIT = """
INSERT INTO forfeits (game_id, series_id, version_id, reason) VALUES (:game, :id, :version, :reason)
"""
_SUM_LUCK = """
UPDATE luck_sums SET games = :games, lead = :lead, luck = :luck, lead_squared = :lead_squared,
luck_squared = :luck_squared, product = :product WHERE series_id = :id AND odd = :odd
"""


def upgrade() -> None:
    sql = op.get_bind()
    longest: dict[tuple[Any, ...], int] = defaultdict(int)
    for row in sql.execute(sa.text(_AFFECTED)).all():
        if not (games := _unpacked(sql, "records", row.id)):
            continue
        deal = row.board_id, row.version0, row.version1, bytes(row.key)
        rated = range(longest[deal], len(games))
        longest[deal] = max(longest[deal], len(games))
        winners = [games[place]["winner"] for place in rated]
        score = {"wins": winners.count(0), "draws": winners.count(None), "losses": winners.count(1)}
        sql.execute(sa.text(_RATE), {"id": row.id, **score})
        for number, game in enumerate(games[row.played :], row.first_game + row.played):
            loser = row.version0 if game["winner"] else row.version1
            forfeit = {"game": number, "id": row.id, "version": loser, "reason": game["reason"]}
            sql.execute(sa.text(_FORFEIT), forfeit)
        if lucks := _unpacked(sql, "fortunes", row.id):
            for odd in (False, True):
                half = [(games[place]["winner"], lucks[place][0]) for place in rated if place % 2 == odd]
                sql.execute(sa.text(_SUM_LUCK), {"id": row.id, "odd": odd, **_sums(half)})


def _unpacked(sql: sa.Connection, table: str, series_id: int) -> Any:
    packed = sql.scalar(sa.text(f"SELECT games FROM {table} WHERE series_id = :id"), {"id": series_id})
    try:
        return json.loads(zlib.decompress(packed or b""))
    except zlib.error:  # it is missing or damaged, which `arena verify` reports
        return []


def _sums(winners_and_lucks: list[tuple[int | None, float]]) -> dict[str, float]:
    games = [(0 if winner is None else 0.5 - winner, luck) for winner, luck in winners_and_lucks]
    return {
        "games": len(games),
        "lead": sum(lead for lead, _ in games),
        "luck": sum(luck for _, luck in games),
        "lead_squared": sum(lead**2 for lead, _ in games),
        "luck_squared": sum(luck**2 for _, luck in games),
        "product": sum(lead * luck for lead, luck in games),
    }
