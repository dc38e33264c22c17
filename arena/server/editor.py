"""The routes that the browser's editor uses on a contest's server. It submits through POST /upload."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request

from arena.contest import submissions
from arena.errors import Refusal
from arena.people import entries
from arena.server.view import READ, View
from arena.store import bots
from arena.store.people import Competitor
from arena.support.text import decode

_LARGEST_MB = 1  # A browser keeps only a few MiB for a site.


def router(view: View) -> APIRouter:
    routes, workspace = APIRouter(), view.workspace

    @routes.api_route("/me/sources.json", methods=READ)
    def sources(request: Request, game: str) -> dict[str, Any]:
        """Say who is signed in, if anyone, and which of their versions the editor can open."""
        if (me := view.visitor(request)) is None:
            return {"name": None, "versions": []}
        with workspace.db.reading() as sql:
            own = sorted(entries.own_versions(sql, me.id, view.contest.conditions(game).game), reverse=True)
        versions = [{"id": version.id, "label": version.label} for version in own if version.is_python_script]
        return {"name": me.name, "pseudonym": me.pseudonym, "versions": versions}

    @routes.api_route("/me/sources/{number:int}.json", methods=READ)
    def source(me: Annotated[Competitor, Depends(view.competitor)], number: int) -> dict[str, str]:
        """Give a competitor the source of one of their own versions."""
        with workspace.db.reading() as sql:
            version = submissions.own_version(sql, me, number)
            if not version.is_python_script:
                raise Refusal(
                    "not_found", f"The editor opens one Python file, and {version.label} is not that."
                )
            (script,) = bots.bundle(sql, version.digest).files().values()
        if len(script) > _LARGEST_MB << 20:
            raise Refusal("size", f"{version.label} is over the editor's limit of {_LARGEST_MB} MiB.")
        return {"source": decode(script)}

    return routes
