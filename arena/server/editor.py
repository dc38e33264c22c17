"""The routes that the browser's editor uses on a contest's server. It submits through POST /upload."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request

from arena.contest import own_sources
from arena.server.view import READ, View
from arena.store.people import Competitor
from arena.support.text import decode


def router(view: View) -> APIRouter:
    routes, workspace = APIRouter(), view.workspace

    @routes.api_route("/me/sources.json", methods=READ)
    def sources(request: Request, game: str) -> dict[str, Any]:
        """Say who is signed in, if anyone, and which of their versions the editor can open."""
        if (me := view.visitor(request)) is None:
            return {"name": None, "versions": []}
        own = own_sources.editable(workspace, me, view.contest.conditions(game).game)
        versions = [{"id": version.id, "label": version.label} for version in own]
        return {"name": me.name, "pseudonym": me.pseudonym, "versions": versions}

    @routes.api_route("/me/sources/{number:int}.json", methods=READ)
    def source(me: Annotated[Competitor, Depends(view.competitor)], number: int) -> dict[str, str]:
        """Give a competitor the source of one of their own versions."""
        return {"source": decode(own_sources.script(workspace, me, number))}

    return routes
