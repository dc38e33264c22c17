"""A competitor's pages for submitting, and for their versions."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response

from arena.contest import own_bots, own_games, submissions
from arena.contest.unpacker import Upload
from arena.server.session import Form, number_in
from arena.server.uploads import Intake
from arena.server.view import READ, View, see
from arena.store.people import Competitor

_LATEST_GAMES, _MOST_REPORTS = 6, 30


def router(view: View, intake: Intake) -> APIRouter:
    routes, workspace, contest = APIRouter(), view.workspace, view.contest
    signed_in = Depends(view.competitor)

    @routes.api_route("/upload", methods=READ)
    def submit_page(request: Request, game: str | None = None) -> Response:
        if (me := view.visitor(request)) is None:
            return view.sign_in_page(request)
        held = own_bots.read(workspace, contest, me, game)
        games = own_games.latest(workspace, me, held.entry, _LATEST_GAMES) if held.entry else []
        return view.page(request, "submit.html", me=me, game=held.game, held=held, games=games)

    @routes.post("/upload", status_code=202)
    async def submit(
        request: Request,
        me: Annotated[Competitor, signed_in],
        game: str,
        filename: Annotated[str, Query(max_length=255)],
        name: Annotated[str | None, Query(max_length=100)] = None,
    ) -> dict[str, int]:
        upload = Upload(filename=filename, name=name, limit_mb=contest.upload_mb)
        return {"id": (await intake.receive(request, me, contest.conditions(game).game, upload)).id}

    @routes.api_route("/me/versions", methods=READ)
    def versions(request: Request, me: Annotated[Competitor, signed_in], game: str | None = None) -> Response:
        held = own_bots.read(workspace, contest, me, game)
        return view.page(request, "versions.html", me=me, game=held.game, held=held, most=_MOST_REPORTS)

    @routes.post("/me/versions")
    def choose(request: Request, me: Annotated[Competitor, signed_in], form: Form) -> Response:
        chosen = submissions.choose(workspace, contest, me, number_in(form, "version"))
        return see(request, f"me/versions?game={chosen.game}")

    return routes
