"""Tokens. Each is 256 random bits, so a plain hash of it is safe to store."""

import hashlib
import secrets

from arena.contest import Refusal
from arena.errors import ArenaError
from arena.store import contest
from arena.store.contest import Competitor
from arena.store.database import Connection
from arena.support.names import checked_name
from arena.support.text import excerpt


def issue(sql: Connection, name: str) -> str:
    """Adds the competitor if they are new. The token that they had stops working."""
    competitor = contest.add_competitor(sql, checked_name(name, "Choose another."))
    token = f"arena_{secrets.token_hex(32)}"
    contest.set_token(sql, competitor.id, _hashed(token))
    return token


def revoke(sql: Connection, name: str) -> Competitor:
    if not (name.isprintable() and (competitor := contest.find_competitor(sql, name))):
        raise ArenaError(f"There is no competitor {excerpt(name, 70)!r}. `arena roster` lists them.")
    contest.set_token(sql, competitor.id, None)
    return competitor


def holder(sql: Connection, token: str) -> Competitor:
    if competitor := contest.token_holder(sql, _hashed(token)):
        return competitor
    raise Refusal("token", "The token is missing, mistyped or revoked. The organiser can give you a new one.")


def _hashed(token: str) -> str:
    return hashlib.sha256(token.strip().encode(errors="replace")).hexdigest()
