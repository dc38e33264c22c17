"""What the organiser says on the site about their arena. It is in the database, so that backups have it."""

from typing import NamedTuple

from sqlalchemy import Connection, delete, insert, select

from arena.errors import ArenaError
from arena.store.tables import site_details
from arena.store.workspace import Workspace
from arena.support.text import printable


class SiteDetails(NamedTuple):
    """The organiser's words for the site's visitors. Each is empty until it is given."""

    title: str = ""
    about: str = ""  # Markdown
    contact: str = ""
    hand_in: str = ""  # where a bot is handed in
    download: str = ""  # where the arena's source can be had


_LONGEST = {"title": 100, "about": 5000, "contact": 300, "hand_in": 300, "download": 300}


def read(sql: Connection) -> SiteDetails:
    return SiteDetails(**{row.name: row.value for row in sql.execute(select(site_details))})


def change(workspace: Workspace, given: dict[str, str]) -> None:
    """Store the texts in `given`, keyed by `SiteDetails` field. The site's other texts stay as they are."""
    for name, text in given.items():
        if len(text) > _LONGEST[name]:
            raise ArenaError(
                f"The site's {name.replace('_', '-')} text has {len(text):,} characters. "
                f"Shorten it to {_LONGEST[name]:,}."
            )
    with workspace.db.writing() as sql:
        for name, text in given.items():
            sql.execute(delete(site_details).filter_by(name=name))
            sql.execute(insert(site_details).values(name=name, value=printable(text.strip())))
