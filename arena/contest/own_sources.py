"""The source of a competitor's own bots, for the editor in the browser, which opens one Python file."""

from arena.contest import submissions
from arena.errors import Refusal
from arena.people import entries
from arena.store import bots
from arena.store.bots import Version
from arena.store.people import Competitor
from arena.store.workspace import Workspace

_LARGEST_MB = 1  # A browser keeps only a few MiB for a site.


def editable(workspace: Workspace, competitor: Competitor, game: str) -> list[Version]:
    """Return a competitor's versions that are a single Python file, newest first."""
    with workspace.db.reading() as sql:
        own = entries.own_versions(sql, competitor.id, game)
    return sorted((version for version in own if version.is_python_script), reverse=True)


def script(workspace: Workspace, competitor: Competitor, version_id: int) -> bytes:
    """Return the file of a competitor's own version. Raises Refusal if the editor cannot open it."""
    with workspace.db.reading() as sql:
        version = submissions.own_version(sql, competitor, version_id)
        if not version.is_python_script:
            raise Refusal("not_found", f"The editor opens one Python file, and {version.label} is not that.")
        (source,) = bots.bundle(sql, version.digest).files().values()
    if len(source) > _LARGEST_MB << 20:
        raise Refusal("size", f"{version.label} is over the editor's limit of {_LARGEST_MB} MiB.")
    return source
