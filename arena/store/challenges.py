"""Queries on challenges: unrated matches that competitors ask for, which are kept apart from tournaments."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, insert, select, update

from arena.records import format2
from arena.records.encoding import freeze, thaw
from arena.records.saved_game import SavedGame
from arena.stats.score import Score
from arena.store.tables import added, challenges, now, pack, unpack


class Challenge(NamedTuple):
    """An unrated match that a competitor asked for. The score is from their side."""

    id: int
    competitor_id: int
    game: str
    version_id: int
    rival_id: int | None  # the opponent's version id, unless the opponent is a house bot
    house_bot: str | None
    asked_at: datetime
    state: Literal["queued", "played", "failed"]
    wins: int
    draws: int
    losses: int


class ChallengeGame(NamedTuple):
    """One game of a challenge, with the challenger's seat."""

    seat: int
    saved: SavedGame


def add(sql: Connection, competitor_id: int, game: str, version_id: int, rival: int | str) -> int:
    """Queue an unrated match that a competitor has asked for, and return its id.

    `rival` is the opponent: a version's id, or a house bot's name.
    """
    new = insert(challenges).values(
        competitor_id=competitor_id,
        game=game,
        version_id=version_id,
        asked_at=now(),
        state="queued",
        **{"rival_id" if isinstance(rival, int) else "house_bot": rival},
        **Score().as_json(),
    )
    return added(sql, new)


def queue(sql: Connection) -> list[Challenge]:
    return _where(sql, challenges.c.state == "queued")


def asked_by(sql: Connection, competitor_id: int) -> list[Challenge]:
    return _where(sql, challenges.c.competitor_id == competitor_id)


def settle(sql: Connection, challenge_id: int, played_games: Sequence[ChallengeGame]) -> None:
    """Store a challenge's games and score. With no games, it is marked as failed."""
    score = sum((Score.of([game.saved.record.winner], game.seat) for game in played_games), Score())
    games = pack([(game.seat, freeze(game.saved, format2.SavedGame)) for game in played_games])
    settled = update(challenges).where(challenges.c.id == challenge_id)
    sql.execute(settled.values(state="played" if played_games else "failed", games=games, **score.as_json()))


def games_of(sql: Connection, challenge_id: int) -> list[ChallengeGame]:
    packed = sql.scalar(select(challenges.c.games).where(challenges.c.id == challenge_id))
    frozen = (
        unpack(f"challenge {challenge_id}", packed, list[tuple[int, format2.SavedGame]]) if packed else []
    )
    return [ChallengeGame(seat, thaw(saved, SavedGame)) for seat, saved in frozen]


def remove(sql: Connection, challenge_ids: Sequence[int]) -> None:
    sql.execute(delete(challenges).where(challenges.c.id.in_(challenge_ids)))


def _where(sql: Connection, *conditions: ColumnElement[Any]) -> list[Challenge]:
    """Return the challenges that meet the conditions, oldest first."""
    query = select(*(challenges.c[name] for name in Challenge._fields)).where(*conditions)
    return list(map(Challenge._make, sql.execute(query.order_by(challenges.c.id))))
