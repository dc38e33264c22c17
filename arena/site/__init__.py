"""The published site: plain files, made from the database. See docs/site.md."""

from pathlib import Path

from arena.site import paths
from arena.store.workspace import Workspace


def publish(workspace: Workspace, to: Path | None = None) -> list[str]:
    """Brings the site up to date, and a copy in the folder `to`. Other files there are left alone.

    Returns a sentence for each damaged thing that was left out.
    """
    from arena.site.draft import updating
    from arena.site.mirror import check_places, mirror
    from arena.site.pages import write_site

    check_places(workspace, to)
    with workspace.exclusive("site"):
        with updating(workspace.site) as draft:
            skipped = write_site(workspace, draft)
        if to:
            workspace.expect_drafts_in(to)
            mirror(workspace.site, to)
    return skipped


def leaderboard_page(workspace: Workspace, board_id: int) -> Path:
    """Or the home page, if a freeze keeps that leaderboard off the site."""
    page = workspace.site / paths.board(board_id)
    return page if page.exists() else workspace.site / paths.INDEX
