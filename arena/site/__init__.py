"""Publishes the results as a static web site, made from the database. See docs/site.md."""

from pathlib import Path

from arena.site import paths
from arena.store.workspace import Workspace


def publish(workspace: Workspace, to: Path | None = None) -> list[str]:
    """Bring the site up to date, and copy it to the folder `to`. Files that the arena did not write are kept.

    Return a warning for each damaged game or tournament that was left out.
    """
    from arena.site.pages import write_site
    from arena.site.staging import check_places, mirror, updating

    check_places(workspace, to)
    with workspace.exclusive("site"):
        with updating(workspace.site) as update:
            skipped = write_site(workspace, update)
        if to:
            workspace.expect_staging_in(to)
            mirror(workspace.site, to)
    return skipped


def keep_offline(workspace: Workspace) -> None:
    """Get a copy of Pyodide and the editor through npm, for the site to hold from its next publication on."""
    from arena.site.browser.runtime import fetch_copy

    fetch_copy(workspace.offline)


def leaderboard_page(workspace: Workspace, board_id: int) -> Path:
    """Return a leaderboard's page, or the home page if a contest's freeze keeps it off the site."""
    page = workspace.site / paths.leaderboard(board_id)
    return page if page.exists() else workspace.site / paths.INDEX
