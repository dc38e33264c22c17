"""Competitors' tokens, the file in which a roster's tokens are handed over, and browsers' sign-ins.

A token is 256 random bits, so a plain hash of it is safe to store.
"""

import hashlib
import re
import secrets
from collections.abc import Callable, Sequence
from datetime import timedelta
from pathlib import Path

import msgspec

from arena.errors import ArenaError, Refusal
from arena.people import competitors
from arena.people.enrolment import enrol
from arena.people.roster import Person
from arena.store import people as stored
from arena.store.contest import hosted_contest
from arena.store.database import Connection
from arena.store.people import Competitor
from arena.store.tables import now
from arena.store.workspace import Workspace
from arena.support.files import write_whole
from arena.support.names import checked_person
from arena.support.tables import Row, write_rows
from arena.support.text import decode

SIGN_IN_LASTS = timedelta(days=180)
MOST_BROWSERS = 20  # the most that may be signed in with one token
_JOB = "tokens"


def issue_token(workspace: Workspace, name: str) -> str:
    """Return a new token for a competitor, who is added if new. Their old token stops working."""
    with workspace.db.writing() as sql:
        known = competitors.find(sql, name)
        return _issue(sql, known or stored.add_competitor(sql, checked_person(name, "Choose another.")))


def revoke_token(workspace: Workspace, name: str) -> Competitor:
    with workspace.db.writing() as sql:
        competitor = competitors.named(sql, name)
        stored.set_token(sql, competitor.id, None)
    return competitor


def holder(workspace: Workspace, token: str) -> Competitor:
    """Return the competitor whom a token acts as, or raise Refusal."""
    with workspace.db.reading() as sql:
        if competitor := _acting_with(sql, hashed(token)):
            return competitor
    raise Refusal("token", "The token is missing, mistyped or revoked. The organiser can give you a new one.")


def _acting_with(sql: Connection, token_hash: str) -> Competitor | None:
    """Return the competitor whom a token acts as: its holder, or their team.

    A disqualified member sees the team as disqualified, so they can look on but not act for it.
    """
    if (person := stored.token_holder(sql, token_hash)) is None:
        return None
    entrant = competitors.entrant_for(sql, person)
    return entrant._replace(
        disqualified=entrant.disqualified or person.disqualified,
        member_id=person.id if person.team_id else None,
    )


def enrol_with_tokens(
    workspace: Workspace, people: Sequence[Person], hand_over: Callable[[list[Row]], None]
) -> int:
    """Add a roster's new people, give a token to each who never had one, and return how many those are.

    `hand_over` gets a row for each, with the token. If it fails, nobody is added, so no token is ever lost.
    """
    _delete_unissued_file(workspace)
    try:
        with workspace.db.writing() as sql:
            enrolled = zip(people, enrol(sql, people, hosted_contest(workspace)), strict=True)
            lacking = [(person, one) for person, one in enrolled if not (one.has_token or one.token_revoked)]
            rows = [
                _row(person, competitors.entrant_for(sql, one), _issue(sql, one)) for person, one in lacking
            ]
            if rows:
                hand_over(rows)
        return len(rows)
    finally:
        _delete_unissued_file(workspace)


def sign_in(workspace: Workspace, token: str) -> str:
    """Sign a browser in, and return a key for its cookie, so that the browser never keeps the token."""
    holder(workspace, token)
    key = secrets.token_hex(32)
    with workspace.db.writing() as sql:
        stored.add_sign_in(sql, hashed(key), hashed(token), now() + SIGN_IN_LASTS, MOST_BROWSERS)
    return key


def signed_in(workspace: Workspace, key: str) -> Competitor | None:
    """Return the competitor whom a browser's key acts as, while both the key and its token are valid."""
    with workspace.db.reading() as sql:
        token_hash = stored.signed_in_token(sql, hashed(key))
        return _acting_with(sql, token_hash) if token_hash else None


def sign_out(workspace: Workspace, key: str) -> None:
    if signed_in(workspace, key):  # checked first, so that a visitor cannot keep the database's writer busy
        with workspace.db.writing() as sql:
            stored.remove_sign_in(sql, hashed(key))


def check_file_is_new(workspace: Workspace, path: Path) -> None:
    """Refuse to write tokens over an existing file, unless it holds only tokens that were never stored."""
    _delete_unissued_file(workspace)
    if path.exists():
        raise ArenaError(f"{path} exists, and may hold the only copy of some tokens. Name a new file.")


def write_file(workspace: Workspace, rows: list[Row], path: Path) -> None:
    """Write new tokens to a file. Call this inside the transaction that stores them."""
    note = str(path.resolve()), [hashed(row["token"]) for row in rows]
    write_whole(workspace.unfinished(_JOB), msgspec.json.encode(note))
    write_rows(rows, path, mode=0o600)


def _delete_unissued_file(workspace: Workspace) -> None:
    """Delete the last file of tokens if its command was stopped before it had stored them."""
    note = workspace.unfinished(_JOB)
    if not note.exists():
        return
    with workspace.db.writing() as sql:  # waits for a roster that is still being added
        if note.exists():
            place, hashes = msgspec.json.decode(note.read_bytes(), type=tuple[str, list[str]])
            if _hashes_in(Path(place)) == hashes and not any(stored.token_holder(sql, one) for one in hashes):
                Path(place).unlink()
            note.unlink()


def _hashes_in(path: Path) -> list[str]:
    text = decode(path.read_bytes()) if path.is_file() else ""
    return [hashed(token) for token in re.findall("arena_[0-9a-f]{64}", text)]


def hashed(token: str) -> str:
    return hashlib.sha256(token.strip().encode(errors="replace")).hexdigest()


def _issue(sql: Connection, competitor: Competitor) -> str:
    token = f"arena_{secrets.token_hex(32)}"
    stored.set_token(sql, competitor.id, hashed(token))
    return token


def _row(person: Person, entrant: Competitor, token: str) -> Row:
    return {
        "name": person.name,
        "email": person.email,
        "token": token,
        "id": person.ident,
        "team": entrant.name if entrant.is_team else "",
    }
