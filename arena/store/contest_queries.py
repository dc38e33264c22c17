"""The queries that only a running contest makes, most of them polled by its background jobs."""

from collections import Counter

from sqlalchemy import Connection, func, select

from arena.store.contest import Contest
from arena.store.tables import bots, challenges, entrants, series, submissions, tournaments, versions


def unused_digests(sql: Connection) -> set[str]:
    """Return the digests (content hashes) of the submitted bots that the contest has no present use for.

    Such a bot is not a current version in play, and is in no queued check, queued challenge or unfinished
    tournament.
    """
    current = select(versions.c.digest).join_from(versions, bots).where(versions.c.number == bots.c.current)
    entered = select(versions.c.digest).join_from(versions, entrants).join(tournaments)
    in_challenge = (challenges.c.version_id == versions.c.id) | (challenges.c.rival_id == versions.c.id)
    needed = (
        select(versions.c.digest).join(challenges, in_challenge).where(challenges.c.state == "queued"),
        select(submissions.c.digest).where(submissions.c.state == "queued"),
        current.where(~bots.c.retired),
        entered.where(tournaments.c.finished_at.is_(None)),
    )
    return set(sql.scalars(select(submissions.c.digest).except_(*needed)))


def change_marker(sql: Connection) -> object:
    """Return a value to poll, which changes whenever a bot does or a tournament begins or ends."""
    state = sql.execute(select(bots).order_by(bots.c.id)).all()
    return state, sql.execute(select(func.count(), func.count(tournaments.c.finished_at))).one()


def public_state(sql: Connection, contest: Contest) -> object:
    """Return a value to poll, which changes whenever a contest's public results may have changed."""
    return change_marker(sql), last_series(sql), contest.is_open(), contest.frozen_at


def last_series(sql: Connection) -> int:
    """Return the id of the newest stored series, or 0."""
    return sql.scalar(select(func.max(series.c.id))) or 0


def tournaments_finished(sql: Connection, board_id: int, version_ids: list[int]) -> Counter[int]:
    """Count, by version id, the finished tournaments that the given bot versions entered on a leaderboard."""
    query = select(entrants.c.version_id, func.count()).join_from(entrants, tournaments)
    query = query.where(entrants.c.version_id.in_(version_ids), tournaments.c.board_id == board_id)
    rows = sql.execute(query.where(tournaments.c.finished_at.is_not(None)).group_by(entrants.c.version_id))
    return Counter(dict(rows.all()))


def live_games(sql: Connection) -> list[range]:
    """Return the ranges of game ids that belong to unfinished tournaments."""
    query = select(tournaments.c.first_game, tournaments.c.last_game)
    rows = sql.execute(query.where(tournaments.c.finished_at.is_(None)))
    return [range(first, last + 1) for first, last in rows]
