"""Which leaderboards a visitor is offered, and in what order."""

from collections.abc import Collection

import msgspec

from arena.errors import ArenaError
from arena.games import Game, find_game
from arena.site import paths
from arena.store import boards
from arena.store.boards import Board
from arena.store.workspace import Workspace


def installed(name: str, version: int | None = None) -> type[Game] | None:
    """One plug-in that is gone or broken must not take the other games' pages with it."""
    try:
        return find_game(name, version)
    except ArenaError:
        return None


def offered(stored: list[Board], contested: Collection[object]) -> list[Board]:
    """Those with the `contested` conditions, then the standard rules, then the variants as they came."""
    own = msgspec.to_builtins(list(contested))

    def order(board: Board) -> tuple[bool, ...]:
        variant = bool(msgspec.structs.replace(board.conditions, sandboxed=True).differences())
        return msgspec.to_builtins(board.conditions) not in own, variant, not board.conditions.sandboxed

    known = [board for board in stored if installed(board.conditions.game, board.conditions.version)]
    return sorted(known, key=order)


def first_pages(in_order: list[Board]) -> dict[str, str]:
    """The path of each game's first leaderboard."""
    return {board.conditions.game: paths.board(board.id) for board in reversed(in_order)}


def read_first_pages(workspace: Workspace, contested: Collection[object]) -> dict[str, str]:
    with workspace.db.reading() as sql:
        return first_pages(offered(boards.every_board(sql), contested))
