"""A browser's sign-in: a key of its own, so that it keeps no token, and signing out ends it for good."""

import secrets
from datetime import timedelta

from arena.contest import competitors
from arena.store import sign_ins
from arena.store.contest import Competitor
from arena.store.tables import now
from arena.store.workspace import Workspace

LASTS = timedelta(days=180)
MOST_BROWSERS = 20  # for one token


def begin(workspace: Workspace, token: str) -> str:
    """Returns the key."""
    competitors.holder(workspace, token)
    key = secrets.token_hex(32)
    with workspace.db.writing() as sql:
        sign_ins.add(sql, competitors.hashed(key), competitors.hashed(token), now() + LASTS, MOST_BROWSERS)
    return key


def holder(workspace: Workspace, key: str) -> Competitor | None:
    """For a member of a team, the team."""
    with workspace.db.reading() as sql:
        token_hash = sign_ins.token_hash(sql, competitors.hashed(key))
        return competitors.acting_with(sql, token_hash) if token_hash else None


def end(workspace: Workspace, key: str) -> None:
    if holder(workspace, key):  # or a stranger could keep the database's one writer busy
        with workspace.db.writing() as sql:
            sign_ins.remove(sql, competitors.hashed(key))
