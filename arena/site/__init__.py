"""The published site: plain files, made from the database. See docs/site.md."""

from pathlib import Path

from arena.site import paths
from arena.store.workspace import Workspace


def publish(workspace: Workspace) -> None:
    """Writes the whole site anew. If that fails, the old one stays as it was."""
    from arena.site.pages import write_site

    write_site(workspace)


def leaderboard_page(workspace: Workspace, board_id: int) -> Path:
    return workspace.site / paths.board(board_id)
