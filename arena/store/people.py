"""Stores competitors, the hashes of their tokens, and their browsers' sign-ins."""

from datetime import datetime
from itertools import chain, count, starmap
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, insert, select, update

from arena.errors import ArenaError
from arena.store.tables import (
    added,
    challenges,
    choices,
    competitors,
    late_uploads,
    now,
    sign_ins,
    submissions,
    versions,
)
from arena.support.names import name_key


class Competitor(NamedTuple):
    """A person or a team in a class or a contest. A team's members have its id as their `team_id`."""

    id: int
    name: str  # not unique
    has_token: bool
    ident: str | None  # their ID in a roster
    system: str | None  # the course system whose download they were in
    account: str | None  # their ID in that course system
    team_id: int | None
    deadline: datetime | None  # their own deadline in a contest, if they have an extension
    pseudonym: str | None  # the name of every bot of theirs
    disqualified: bool
    email: str | None = None
    former_name: str | None = None  # their name before they were first renamed
    name_guessed: bool = False  # whether the name's spelling rests on a guessed encoding
    listed: bool = False  # whether the name came from a roster
    is_team: bool = False
    token_revoked: bool = False
    member_id: int | None = None  # not stored: the member who is acting for this team, in a request

    @property
    def person_id(self) -> int:
        """The id of the person who is making a request: a team's acting member, or else this competitor."""
        return self.member_id or self.id


def add_competitor(sql: Connection, name: str, **facts: object) -> Competitor:
    new = insert(competitors).values(name=name, name_key=_free_key(sql, name), **facts)
    return get_competitor(sql, added(sql, new))


def change_competitor(sql: Connection, competitor: Competitor, **facts: Any) -> Competitor:
    if name_key(facts.get("name", competitor.name)) != name_key(competitor.name):
        facts["name_key"] = _free_key(sql, facts["name"])
    sql.execute(update(competitors).where(competitors.c.id == competitor.id).values(**facts))
    return get_competitor(sql, competitor.id)


def delete_activity(sql: Connection, competitor_id: int) -> None:
    """Delete a competitor's sign-ins and choices of version, and every challenge by or against them."""
    token = select(competitors.c.token_hash).where(competitors.c.id == competitor_id)
    own_bots = (
        select(versions.c.bot_id)
        .join_from(versions, submissions)
        .where(submissions.c.competitor_id == competitor_id)
    )
    own = select(versions.c.id).where(versions.c.bot_id.in_(own_bots.correlate(None)))
    theirs = (challenges.c.competitor_id == competitor_id) | challenges.c.rival_id.in_(own)
    sql.execute(delete(sign_ins).where(sign_ins.c.token_hash.in_(token)))
    sql.execute(delete(choices).where(choices.c.competitor_id == competitor_id))
    sql.execute(delete(challenges).where(theirs))


def delete_competitor(sql: Connection, competitor_id: int) -> None:
    delete_activity(sql, competitor_id)
    sql.execute(delete(submissions).where(submissions.c.competitor_id == competitor_id))
    sql.execute(delete(late_uploads).where(late_uploads.c.person_id == competitor_id))
    sent_for_team = update(submissions).where(submissions.c.member_id == competitor_id)
    sql.execute(sent_for_team.values(member_id=None, filename=None))  # a file's name may name its sender
    sql.execute(update(competitors).where(competitors.c.team_id == competitor_id).values(team_id=None))
    sql.execute(delete(competitors).where(competitors.c.id == competitor_id))


def _free_key(sql: Connection, name: str) -> str:
    """Return a unique key for a competitor's name. A namesake's key ends in a number."""
    keys = chain([name_key(name)], (f"{name_key(name)} #{number}" for number in count(2)))
    return next(key for key in keys if not every_competitor(sql, competitors.c.name_key == key))


def get_competitor(sql: Connection, competitor_id: int) -> Competitor:
    return every_competitor(sql, competitors.c.id == competitor_id)[0]


def token_holder(sql: Connection, token_hash: str) -> Competitor | None:
    return next(iter(every_competitor(sql, competitors.c.token_hash == token_hash)), None)


def every_competitor(sql: Connection, *conditions: ColumnElement[Any]) -> list[Competitor]:
    has_token = competitors.c.token_hash.is_not(None)
    query = select(*(competitors.c.get(name, has_token) for name in Competitor._fields[:-1]))
    return list(starmap(Competitor, sql.execute(query.where(*conditions).order_by(competitors.c.id))))


def set_token(sql: Connection, competitor_id: int, token_hash: str | None) -> None:
    """Replace a competitor's token or, with no `token_hash`, revoke it."""
    token = {"token_hash": token_hash, "token_revoked": token_hash is None}
    sql.execute(update(competitors).where(competitors.c.id == competitor_id).values(token))


def behind_pseudonyms(sql: Connection) -> dict[str, str]:
    """Map the name of each bot that plays under a pseudonym to its owner's real name."""
    query = select(submissions.c.name, competitors.c.name).join_from(submissions, competitors)
    rows = sql.execute(query.where(competitors.c.pseudonym.is_not(None)).distinct())
    return {bot: owner for bot, owner in rows if bot != owner}


def pseudonym_of(sql: Connection, name: str) -> str | None:
    """Return the pseudonym of the one competitor who has this name or ID, or of their team."""
    key, everyone = name_key(name), {one.id: one for one in every_competitor(sql)}
    found = {
        everyone[one.team_id or one.id].pseudonym
        for one in everyone.values()
        if key in (name_key(way) for way in (one.name, one.ident, one.account) if way)
    }
    if len(found) > 1 and any(found):
        choices = ", ".join(sorted(filter(None, found)))
        raise ArenaError(f"Several competitors are called {name}. Give an ID, or a pseudonym: {choices}.")
    return next(iter(found), None)


def add_sign_in(sql: Connection, key_hash: str, token_hash: str, ends_at: datetime, most: int) -> None:
    """Record a browser's sign-in. Delete expired ones, and all but the token's `most` newest."""
    sql.execute(insert(sign_ins).values(key_hash=key_hash, token_hash=token_hash, ends_at=ends_at))
    valid = select(competitors.c.token_hash).where(competitors.c.token_hash.is_not(None))
    same = select(sign_ins.c.key_hash).where(sign_ins.c.token_hash == token_hash)
    surplus = sign_ins.c.key_hash.in_(same.order_by(sign_ins.c.ends_at.desc()).offset(most))
    ended = (sign_ins.c.ends_at < now()) | sign_ins.c.token_hash.not_in(valid)
    sql.execute(delete(sign_ins).where(ended | surplus))


def signed_in_token(sql: Connection, key_hash: str) -> str | None:
    """Return the hash of the token that a browser signed in with, unless the sign-in has expired."""
    lasting = sign_ins.c.key_hash == key_hash, sign_ins.c.ends_at >= now()
    found: str | None = sql.scalar(select(sign_ins.c.token_hash).where(*lasting))
    return found


def remove_sign_in(sql: Connection, key_hash: str) -> None:
    sql.execute(delete(sign_ins).where(sign_ins.c.key_hash == key_hash))
