"""Competitors and their tokens. A token is 256 random bits, so a plain hash of it is safe to store."""

import hashlib
import secrets
from collections.abc import Callable, Sequence
from typing import NamedTuple

from arena.contest import Refusal
from arena.contest.roster import Person
from arena.errors import ArenaError
from arena.store import contest as stored
from arena.store.contest import Competitor
from arena.store.database import Connection
from arena.store.workspace import Workspace
from arena.support.names import checked_name
from arena.support.tables import Row
from arena.support.text import excerpt


class Activity(NamedTuple):
    competitor: Competitor
    submissions: int
    bots: dict[str, str]  # by game, the name of the last that passed


def issue_token(workspace: Workspace, name: str) -> str:
    """Adds the competitor if they are new. The token that they had stops working."""
    with workspace.db.writing() as sql:
        return _issue(sql, name)


def revoke_token(workspace: Workspace, name: str) -> Competitor:
    with workspace.db.writing() as sql:
        if not (name.isprintable() and (competitor := stored.find_competitor(sql, name))):
            raise ArenaError(f"There is no competitor {excerpt(name, 70)!r}. `arena roster` lists them.")
        stored.set_token(sql, competitor.id, None)
    return competitor


def enrol(workspace: Workspace, people: Sequence[Person], hand_over: Callable[[list[Row]], None]) -> int:
    """Adds those who are new, and says how many. Nobody is added unless their tokens are handed over."""
    with workspace.db.writing() as sql:
        new = [person for person in people if not stored.find_competitor(sql, person.name)]
        if new:
            hand_over([person._asdict() | {"token": _issue(sql, person.name)} for person in new])
    return len(new)


def holder(workspace: Workspace, token: str) -> Competitor:
    with workspace.db.reading() as sql:
        if competitor := stored.token_holder(sql, _hashed(token)):
            return competitor
    raise Refusal("token", "The token is missing, mistyped or revoked. The organiser can give you a new one.")


def activities(workspace: Workspace) -> list[Activity]:
    with workspace.db.reading() as sql:
        everyone = [(one, stored.receipts_of(sql, one.id)) for one in stored.every_competitor(sql)]
    return [
        Activity(one, len(own), {receipt.game: receipt.name for receipt in own if receipt.state == "passed"})
        for one, own in everyone
    ]


def _issue(sql: Connection, name: str) -> str:
    competitor = stored.add_competitor(sql, checked_name(name, "Choose another."))
    token = f"arena_{secrets.token_hex(32)}"
    stored.set_token(sql, competitor.id, _hashed(token))
    return token


def _hashed(token: str) -> str:
    return hashlib.sha256(token.strip().encode(errors="replace")).hexdigest()
