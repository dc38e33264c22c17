"""Competitors and their tokens. A token is 256 random bits, so a plain hash of it is safe to store."""

import hashlib
import secrets
from collections.abc import Callable, Sequence
from typing import NamedTuple

from arena.contest import Refusal
from arena.contest.recognising import Stranger, in_roster
from arena.contest.roster import Person
from arena.errors import ArenaError
from arena.play.lookup import is_house_name
from arena.store import bots
from arena.store import contest as stored
from arena.store.contest import Competitor
from arena.store.database import Connection
from arena.store.workspace import Workspace
from arena.support.names import checked_person, name_key, names_like
from arena.support.tables import Row
from arena.support.text import excerpt


class Activity(NamedTuple):
    competitor: Competitor
    team: str
    submissions: int
    bots: dict[str, str]  # by game, the name of the last that passed


def issue_token(workspace: Workspace, name: str) -> str:
    """Adds the competitor if they are new. The token that they had stops working."""
    with workspace.db.writing() as sql:
        known = _find(sql, name)
        return _issue(sql, known or stored.add_competitor(sql, checked_person(name, "Choose another.")))


def revoke_token(workspace: Workspace, name: str) -> Competitor:
    with workspace.db.writing() as sql:
        competitor = named(sql, name)
        stored.set_token(sql, competitor.id, None)
    return competitor


def enrol(
    workspace: Workspace, people: Sequence[Person], hand_over: Callable[[list[Row]], None] | None = None
) -> int:
    """Adds those who are new, and says how many. Nobody is added unless their tokens are handed over.

    With no `hand_over` there are no tokens, as a class with no server needs none.
    """
    with workspace.db.writing() as sql:
        known_teams, known = teams_and_people(stored.every_competitor(sql))
        teams, new = {name_key(one.name): one.id for one in known_teams}, []
        found = in_roster(known, [Stranger(person.name, person.ident) for person in people])
        for person, one in zip(people, found, strict=True):
            if person.team and (key := name_key(person.team)) not in teams:
                # A course system may have had the team's hand-in under that name.
                same = [other for other in known if name_key(other.name) == key and other not in found]
                teams[key] = (same[0] if same else stored.add_competitor(sql, person.team)).id
            facts = {"ident": person.ident, "team_id": teams.get(name_key(person.team))}
            if one is None:
                new.append((person, stored.add_competitor(sql, person.name, **facts)))
                continue
            facts["name"] = one.system and not one.ident and person.name  # a download spells it less well
            if given := {name: fact for name, fact in facts.items() if fact}:
                stored.change_competitor(sql, one, **given)
        if new and hand_over:
            hand_over([_token_row(sql, person, competitor) for person, competitor in new])
    return len(new)


def holder(workspace: Workspace, token: str) -> Competitor:
    with workspace.db.reading() as sql:
        if competitor := acting_with(sql, hashed(token)):
            return competitor
    raise Refusal("token", "The token is missing, mistyped or revoked. The organiser can give you a new one.")


def acting_with(sql: Connection, token_hash: str) -> Competitor | None:
    """Whom a token acts as. A member acts as their team, but may only look on once they are disqualified."""
    if (person := stored.token_holder(sql, token_hash)) is None:
        return None
    entrant = entrant_for(sql, person)
    return entrant._replace(disqualified=entrant.disqualified or person.disqualified)


def teams_and_people(everyone: Sequence[Competitor]) -> tuple[list[Competitor], list[Competitor]]:
    team_ids = {one.team_id for one in everyone}
    teams = [one for one in everyone if one.id in team_ids]
    return teams, [one for one in everyone if one.id not in team_ids]


def entrant_for(sql: Connection, competitor: Competitor) -> Competitor:
    """Whose entry is theirs: their team's, or their own."""
    return stored.get_competitor(sql, competitor.team_id) if competitor.team_id else competitor


def named(sql: Connection, wanted: str) -> Competitor:
    if competitor := _find(sql, wanted):
        return competitor
    raise ArenaError(f"There is no competitor {excerpt(wanted, 70)!r}. `arena roster` lists them.")


def label(competitor: Competitor) -> str:
    """Tells them from a namesake."""
    ident = competitor.account or competitor.ident
    return f"{competitor.name} ({ident})" if ident and ident != competitor.name else competitor.name


def bot_name(sql: Connection, competitor: Competitor, game: str, adopt: bool = False) -> str:
    """Their pseudonym, or a name like their own that is free. With `adopt`, a bot of nobody's will do."""
    owners = stored.owners(sql)
    own = {name_key(r.name) for r in stored.receipts_of(sql, competitor.id) if r.state == "queued"}

    def is_free(name: str) -> bool:
        if found := bots.find(sql, game, name, 1):
            return not found.house and owners.get(found.bot_id, adopt and competitor.id) == competitor.id
        taken = is_house_name(game, name) or stored.is_claimed(sql, game, name)
        return name_key(name) in own or not taken

    return competitor.pseudonym or next(filter(is_free, names_like(competitor.name)))


def activities(workspace: Workspace) -> list[Activity]:
    with workspace.db.reading() as sql:
        everyone = {one.id: one for one in stored.every_competitor(sql)}
        receipts = {number: stored.receipts_of(sql, number) for number in everyone}
    return [
        Activity(
            competitor=one,
            team=everyone[one.team_id].name if one.team_id else "",
            submissions=len(receipts[one.id]),
            bots={receipt.game: receipt.name for receipt in receipts[one.id] if receipt.state == "passed"},
        )
        for one in everyone.values()
    ]


def matching(sql: Connection, wanted: str) -> list[Competitor]:
    """By their name, or else their ID, their pseudonym, or the number that `arena roster` shows."""
    everyone, key = stored.every_competitor(sql), name_key(wanted)
    return [one for one in everyone if name_key(one.name) == key] or [
        one
        for one in everyone
        if key
        in (name_key(way) for way in (one.ident, one.account, one.pseudonym, label(one), f"#{one.id}") if way)
    ]


def _find(sql: Connection, wanted: str) -> Competitor | None:
    if len(found := matching(sql, wanted)) > 1:
        ways = ", ".join(f"'#{one.id}' for {label(one)}" for one in found[:5])
        raise ArenaError(f"{excerpt(wanted, 70)!r} could be {len(found)} competitors. Give an ID, or {ways}.")
    return found[0] if found else None


def _token_row(sql: Connection, person: Person, competitor: Competitor) -> Row:
    return {
        "name": person.name,
        "email": person.email,
        "token": _issue(sql, competitor),
        "id": person.ident,
        "team": person.team,
    }


def _issue(sql: Connection, competitor: Competitor) -> str:
    token = f"arena_{secrets.token_hex(32)}"
    stored.set_token(sql, competitor.id, hashed(token))
    return token


def hashed(token: str) -> str:
    return hashlib.sha256(token.strip().encode(errors="replace")).hexdigest()
