"""A copy of the site in another folder, such as a checkout for GitHub Pages."""

from pathlib import Path

from arena.errors import ArenaError
from arena.site.draft import updating
from arena.site.ownership import own_files
from arena.store.workspace import Workspace


def check_places(workspace: Workspace, copy: Path | None) -> None:
    """Refuse a site or a copy of it that would contain the database, and a copy inside the site itself."""
    site = workspace.site.resolve()
    if copy and copy.resolve().is_relative_to(site):
        raise ArenaError(f"{copy} is part of the site that is to be copied. Give --to another folder.")
    for folder in (site, copy.resolve()) if copy else (site,):
        if any(private.resolve().is_relative_to(folder) for private in workspace.private):
            raise ArenaError(
                f"{folder} holds the database, with every bot's source, so it must never be made public. "
                "Give the site a folder of its own."
            )


def mirror(site: Path, folder: Path) -> None:
    """Copy the arena's files from `site` to `folder`, leaving out any that the user keeps there."""
    with updating(folder) as draft:
        for path in own_files(site.resolve()):
            draft.write(path, (site / path).read_bytes())
