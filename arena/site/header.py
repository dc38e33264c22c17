"""Builds the header that every page shares, and decides which leaderboards it offers and in what order."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, NamedTuple

import msgspec

from arena.games import find_game
from arena.games.registry import installed
from arena.people import entries
from arena.site import paths
from arena.site.paths import Link
from arena.site.render import PRODUCT
from arena.store import leaderboards, past, site_details
from arena.store.contest import Contest
from arena.store.database import Connection
from arena.store.leaderboards import StoredLeaderboard
from arena.store.site_details import SiteDetails
from arena.store.workspace import Workspace


class Header(NamedTuple):
    """What the header of every page shows: the contest, the menu of games, any freeze, and the title."""

    contest: Contest | None
    menu: list[Link]
    frozen: list[str]  # the titles of the games whose results are frozen
    details: SiteDetails = SiteDetails()

    @property
    def title(self) -> str:
        return self.details.title or (self.contest.title if self.contest else PRODUCT)

    def for_templates(self) -> dict[str, Any]:
        return self._asdict() | {"site_title": self.title}


def offered(stored: list[StoredLeaderboard], contest: Contest | None) -> list[StoredLeaderboard]:
    """Return the leaderboards of installed games: a contest's, then standard rules, then variants."""

    def order(board: StoredLeaderboard) -> tuple[bool, ...]:
        variant = bool(msgspec.structs.replace(board.conditions, sandboxed=True).differences())
        return is_outside_contest(board, contest), variant, not board.conditions.sandboxed

    known = [board for board in stored if installed(board.conditions.game, board.conditions.version)]
    return sorted(known, key=order)


def is_outside_contest(board: StoredLeaderboard, contest: Contest | None) -> bool:
    """Say whether a leaderboard lies outside the contest, so that the home page lists it separately."""
    return contest is not None and not contest.plays_under(board.conditions)


@contextmanager
def public_view(sql: Connection, contest: Contest | None) -> Iterator[Header]:
    """Make `sql` hide the results that a contest's freeze keeps private, and yield the header to match."""
    frozen = contest.frozen_games(sql) if contest else []
    moment = contest.frozen_at if contest and frozen else None
    details = site_details.read(sql)  # which a freeze does not hold back
    view: AbstractContextManager[None] = nullcontext()
    if contest and moment:
        view = past.as_of(sql, moment, frozen, entries.states_as_of(sql, contest, frozen, moment))
    with view:
        yield _header(leaderboards.every_leaderboard(sql), contest, frozen, details)


def read_header(workspace: Workspace, contest: Contest | None) -> Header:
    """Return the header for a page that the server makes. It links only to pages that the site has."""
    with workspace.db.reading() as sql:
        there = [
            one
            for one in leaderboards.every_leaderboard(sql)
            if (workspace.site / paths.leaderboard(one.id)).is_file()
        ]
        return _header(there, contest, contest.frozen_games(sql) if contest else [], site_details.read(sql))


def _header(
    stored: list[StoredLeaderboard], contest: Contest | None, frozen: list[str], details: SiteDetails
) -> Header:
    own = [board for board in offered(stored, contest) if not is_outside_contest(board, contest)]
    first = {board.conditions.game: paths.leaderboard(board.id) for board in reversed(own)}
    menu = [Link(find_game(game).title, first[game]) for game in sorted(first)]
    return Header(contest, menu, [game.title for name in frozen if (game := installed(name))], details)
