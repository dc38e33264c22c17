"""The pages that a competitor sees once signed in. Their templates are in templates/own/."""

from typing import Annotated, Any, Literal

import anyio
from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import HTMLResponse

from arena.contest import challenges, own_games, own_submissions
from arena.contest.unpacker import Upload
from arena.errors import Refusal
from arena.records.saved_game import SavedGame, encode_game
from arena.server.session import Form, number_in, own_page_or
from arena.server.uploads import UploadReceiver
from arena.server.view import READ, View, redirect, root
from arena.site.replay import replay_page
from arena.store.people import Competitor
from arena.support.text import decode

_LATEST_GAMES, _MOST_REPORTS = 6, 30
_PAGE = 50


def submission_routes(view: View, receiver: UploadReceiver) -> APIRouter:
    """Return the routes of the Submit and Versions pages."""
    routes, workspace, contest = APIRouter(), view.workspace, view.contest
    signed_in = Depends(view.competitor)

    @routes.api_route("/upload", methods=READ)
    def submit_page(request: Request, game: str | None = None) -> Response:
        if (me := view.visitor(request)) is None:
            return view.sign_in_page(request)
        mine = own_submissions.of_game(workspace, contest, me, game)
        wanted = mine.entry and own_games.GameFilter(mine.game, _LATEST_GAMES, mine.entry.label)
        games = wanted and own_games.openable(workspace, me, wanted)
        return view.own_page(request, "submit.html", me, mine, games=games)

    @routes.post("/upload", status_code=202)
    async def submit(
        request: Request,
        me: Annotated[Competitor, signed_in],
        game: str,
        filename: Annotated[str, Query(max_length=255)],
        name: Annotated[str | None, Query(max_length=100)] = None,
    ) -> dict[str, int]:
        upload = Upload(filename=filename, name=name, limit_mb=contest.upload_mb)
        return {"id": (await receiver.receive(request, me, contest.conditions(game).game, upload)).id}

    @routes.api_route("/me/versions", methods=READ)
    def versions(request: Request, me: Annotated[Competitor, signed_in], game: str | None = None) -> Response:
        mine = own_submissions.of_game(workspace, contest, me, game)
        return view.own_page(request, "versions.html", me, mine, most=_MOST_REPORTS)

    @routes.post("/me/versions")
    def choose(request: Request, me: Annotated[Competitor, signed_in], form: Form) -> Response:
        chosen = own_submissions.choose(workspace, contest, me, number_in(form, "version"))
        return redirect(request, f"me/versions?game={chosen.game}")

    return routes


def game_routes(view: View) -> APIRouter:
    """Return the routes of the Games and Challenges pages, and of their replays."""
    routes, workspace, contest = APIRouter(), view.workspace, view.contest
    signed_in = Depends(view.competitor)
    reviewers = anyio.CapacityLimiter(1)  # a review takes a while, and must leave threads for the rest

    async def replay(
        request: Request, saved: SavedGame, own: tuple[int, ...], label: str, back: str
    ) -> Response:
        def make() -> str:
            way_back = label, root(request) + back
            return replay_page(saved, root(request), way_back, workspace.cache, own, view.header().title)

        return HTMLResponse(await anyio.to_thread.run_sync(make, limiter=reviewers))

    @routes.api_route("/me/games", methods=READ)
    def games(
        request: Request,
        me: Annotated[Competitor, signed_in],
        game: str | None = None,
        bot: Annotated[str, Query(max_length=100)] = "",
        against: Annotated[str, Query(max_length=100)] = "",
        only: Literal["", "losses", "forfeits"] = "",
        before: int | None = None,
    ) -> Response:
        mine = own_submissions.of_game(workspace, contest, me, game)
        wanted = own_games.GameFilter(
            mine.game, bot=bot, against=against, only=only or None, before=before, limit=_PAGE + 1
        )
        rows, skipped_live = own_games.openable(workspace, me, wanted)
        found: dict[str, Any] = {
            "games": own_games.OpenGames(rows[:_PAGE], skipped_live),
            "more": len(rows) > _PAGE,
            "opponents": own_games.opponents(workspace, me, mine.game),
        }
        return view.own_page(request, "games.html", me, mine, wanted=wanted, **found)

    @routes.api_route("/me/games/{number:int}.json", methods=READ)
    def game_file(me: Annotated[Competitor, signed_in], number: int) -> Response:
        headers = {"content-disposition": f"attachment; filename=game-{number}.json"}
        saved, _ = own_games.load(workspace, me, number)
        return Response(encode_game(saved), 200, headers, "application/json")

    @routes.api_route("/me/games/{number}", methods=READ)
    async def game_replay(
        request: Request, me: Annotated[Competitor, signed_in], number: int, back: str = ""
    ) -> Response:
        saved, seats = await anyio.to_thread.run_sync(own_games.load, workspace, me, number)
        back = own_page_or(back, f"me/games?game={saved.conditions.game}")
        return await replay(
            request, saved, seats, "Submit" if back.startswith("upload") else "My games", back
        )

    @routes.api_route("/me/challenges", methods=READ)
    def challenges_page(
        request: Request, me: Annotated[Competitor, signed_in], game: str | None = None
    ) -> Response:
        mine = own_submissions.of_game(workspace, contest, me, game)
        shown = challenges.overview(workspace, contest, me, mine.game)
        return view.own_page(request, "challenges.html", me, mine, overview=shown, length=challenges.GAMES)

    @routes.post("/me/challenges")
    def ask(request: Request, me: Annotated[Competitor, signed_in], form: Form) -> Response:
        number = challenges.ask(workspace, contest, me, number_in(form, "version"), form.get("rival", ""))
        return redirect(request, f"me/challenges/{number}")

    @routes.api_route("/me/challenges/{number}", methods=READ)
    def match(request: Request, me: Annotated[Competitor, signed_in], number: int) -> Response:
        found, played_games = challenges.load(workspace, me, number)
        mine = own_submissions.of_game(workspace, contest, me, found.challenge.game)
        return view.own_page(request, "match.html", me, mine, match=found, played_games=played_games)

    @routes.api_route("/me/challenges/{number}/{place}", methods=READ)
    async def challenge_replay(
        request: Request, me: Annotated[Competitor, signed_in], number: int, place: int
    ) -> Response:
        _, played_games = await anyio.to_thread.run_sync(challenges.load, workspace, me, number)
        if not 0 < place <= len(played_games):
            raise Refusal("not_found", f"Challenge {number} has no such game.")
        seat, saved = played_games[place - 1]
        return await replay(request, saved, (seat,), "The challenge", f"me/challenges/{number}")

    return routes


def editor_routes(view: View) -> APIRouter:
    """Return the routes from which the editor in the browser loads a competitor's versions."""
    routes, workspace = APIRouter(), view.workspace

    @routes.api_route("/me/sources.json", methods=READ)
    def sources(request: Request, game: str) -> dict[str, Any]:
        """Say who is signed in, if anyone, and which of their versions the editor can open."""
        if (me := view.visitor(request)) is None:
            return {"name": None, "versions": []}
        own = own_submissions.editable(workspace, me, view.contest.conditions(game).game)
        versions = [{"id": version.id, "label": version.label} for version in own]
        return {"name": me.name, "pseudonym": me.pseudonym, "versions": versions}

    @routes.api_route("/me/sources/{number:int}.json", methods=READ)
    def source(me: Annotated[Competitor, Depends(view.competitor)], number: int) -> dict[str, str]:
        """Give a competitor the source of one of their own versions."""
        return {"source": decode(own_submissions.script(workspace, me, number))}

    return routes
