"""The published site: plain files, made from the database. See docs/site.md."""

from pathlib import Path

from arena.home import Home
from arena.site import paths


def publish(home: Home) -> None:
    """Writes the whole site anew. If that fails, the old one stays as it was."""
    from arena.site.pages import write_site

    write_site(home)


def leaderboard_page(home: Home, board_id: int) -> Path:
    return home.site / paths.board(board_id)
