"""A competitor's pages for their rated games and their challenges, and the replays of both."""

from typing import Annotated, Any, Literal

import anyio
from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import HTMLResponse

from arena.contest import challenges, own_bots, own_games
from arena.errors import Refusal
from arena.records.saved_game import SavedGame, encode_game
from arena.server.session import Form, number_in
from arena.server.view import READ, View, root, see
from arena.site.replay import replay_page
from arena.store.people import Competitor

_PAGE = 50


def router(view: View) -> APIRouter:
    routes, workspace, contest = APIRouter(), view.workspace, view.contest
    signed_in = Depends(view.competitor)
    reviewers = anyio.CapacityLimiter(1)  # a review takes a while, and must leave threads for the rest

    async def replay(
        request: Request, saved: SavedGame, own: tuple[int, ...], label: str, back: str
    ) -> Response:
        def make() -> str:
            way_back = label, root(request) + back
            return replay_page(saved, root(request), way_back, workspace.cache, own)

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
        held = own_bots.read(workspace, contest, me, game)
        wanted = own_games.Wanted(
            held.game, bot=bot, against=against, only=only or None, before=before, limit=_PAGE + 1
        )
        rows = own_games.listed(workspace, me, wanted)
        found: dict[str, Any] = {
            "games": rows[:_PAGE],
            "more": len(rows) > _PAGE,
            "opponents": own_games.opponents(workspace, me, held.game),
        }
        return view.page(request, "games.html", me=me, game=held.game, held=held, wanted=wanted, **found)

    @routes.api_route("/me/games/{number:int}.json", methods=READ)
    def game_file(me: Annotated[Competitor, signed_in], number: int) -> Response:
        headers = {"content-disposition": f"attachment; filename=game-{number}.json"}
        saved, _ = own_games.load(workspace, me, number)
        return Response(encode_game(saved), 200, headers, "application/json")

    @routes.api_route("/me/games/{number}", methods=READ)
    async def game_replay(request: Request, me: Annotated[Competitor, signed_in], number: int) -> Response:
        saved, seats = await anyio.to_thread.run_sync(own_games.load, workspace, me, number)
        return await replay(request, saved, seats, "My games", f"me/games?game={saved.conditions.game}")

    @routes.api_route("/me/challenges", methods=READ)
    def board(request: Request, me: Annotated[Competitor, signed_in], game: str | None = None) -> Response:
        held = own_bots.read(workspace, contest, me, game)
        shown = challenges.board(workspace, contest, me, held.game)
        return view.page(
            request, "challenges.html", me=me, game=held.game, held=held, board=shown, length=challenges.GAMES
        )

    @routes.post("/me/challenges")
    def ask(request: Request, me: Annotated[Competitor, signed_in], form: Form) -> Response:
        number = challenges.ask(workspace, contest, me, number_in(form, "version"), form.get("rival", ""))
        return see(request, f"me/challenges/{number}")

    @routes.api_route("/me/challenges/{number}", methods=READ)
    def match(request: Request, me: Annotated[Competitor, signed_in], number: int) -> Response:
        found, bouts = challenges.load(workspace, me, number)
        game = contest.conditions(found.challenge.game).game
        return view.page(request, "match.html", me=me, game=game, match=found, bouts=bouts)

    @routes.api_route("/me/challenges/{number}/{place}", methods=READ)
    async def bout_replay(
        request: Request, me: Annotated[Competitor, signed_in], number: int, place: int
    ) -> Response:
        _, bouts = await anyio.to_thread.run_sync(challenges.load, workspace, me, number)
        if not 0 < place <= len(bouts):
            raise Refusal("not_found", f"Challenge {number} has no such game.")
        seat, saved = bouts[place - 1]
        return await replay(request, saved, (seat,), "The challenge", f"me/challenges/{number}")

    return routes
