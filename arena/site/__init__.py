"""The published site: plain files, made from the database. See docs/site.md."""

from pathlib import Path

from arena.site import paths
from arena.store.workspace import Workspace


def publish(workspace: Workspace, to: Path | None = None) -> list[str]:
    """Writes the whole site anew, and a copy in the folder `to`. If that fails, the old one stays as it was.

    Returns a sentence for each damaged thing that was left out.
    """
    from arena.site.draft import taking_turns
    from arena.site.mirror import check_place, mirror
    from arena.site.pages import write_site

    if to:
        check_place(workspace, to)
    skipped = write_site(workspace)
    if to:
        with taking_turns(workspace.cache / "site.lock"):
            mirror(workspace.site, to)
    return skipped


def leaderboard_page(workspace: Workspace, board_id: int) -> Path:
    """Or the home page, if a freeze keeps that leaderboard off the site."""
    page = workspace.site / paths.board(board_id)
    return page if page.exists() else workspace.site / paths.INDEX
