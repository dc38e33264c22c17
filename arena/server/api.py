"""The routes under /api/v1. They are public, and docs/contest.md lists them."""

from datetime import UTC
from typing import Annotated, Any

import msgspec
from fastapi import APIRouter, Depends, Path, Query, Request, Response
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from arena.contest import own_games, own_submissions
from arena.contest.unpacker import Upload
from arena.errors import Refusal, RefusalCause
from arena.games import find_game
from arena.people import tokens
from arena.records.saved_game import encode_game
from arena.reports import cache_paths
from arena.reports.history import Only
from arena.server import shapes
from arena.server.uploads import UploadReceiver
from arena.store.contest import Contest
from arena.store.people import Competitor
from arena.store.submissions import StoredSubmission
from arena.store.workspace import Workspace

STATUS: dict[RefusalCause, tuple[int, str]] = {
    "token": (401, "The token is missing, unknown or revoked."),
    "closed": (403, "The deadline has passed, or you are disqualified."),
    "not_found": (404, "There is no such thing, or it is not yours."),
    "slow": (408, "The upload took too long."),
    "name": (409, "The bot's name is not free."),
    "live": (409, "The game's tournament has not ended."),
    "size": (413, "The bot is too large."),
    "bot": (422, "A parameter is wrong, or the upload is not a bot."),
    "rate": (429, "You have submitted too often."),
    "busy": (503, "The queue is full, or the server cannot store anything."),
}
_BEARER = HTTPBearer(auto_error=False, description="The token that the organiser gave you.")
_FILE = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
_NAME = Query(max_length=100, description="NAME or NAME@N.")


def router(workspace: Workspace, contest: Contest, receiver: UploadReceiver) -> APIRouter:
    api = APIRouter(prefix="/api/v1")

    def caller(given: Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)]) -> Competitor:
        return tokens.holder(workspace, given.credentials if given else "")

    game_name = Query(max_length=100, examples=list(contest.games))

    @api.get("/contest")
    def get_contest() -> shapes.ContestTerms:
        """The games, rules, limits and deadline."""
        return _terms(contest)

    @api.post(
        "/submissions",
        status_code=202,
        responses=_refusals("closed", "not_found", "slow", "name", "size", "rate"),
        openapi_extra={"requestBody": {"required": True, "content": _FILE}},
    )
    async def submit(
        request: Request,
        competitor: Annotated[Competitor, Depends(caller)],
        game: Annotated[str, game_name],
        filename: Annotated[str, Query(max_length=255, examples=["mybot.py"])],
        name: Annotated[str | None, Query(max_length=100, description="The bot's name.")] = None,
        packed_from: Annotated[
            str | None, Query(max_length=255, description="The file or folder that was packed as the body.")
        ] = None,
    ) -> shapes.Submission:
        """Queues the body, a source file or a package, to be checked. It is stored before this answers."""
        upload = Upload(filename=filename, name=name, limit_mb=contest.upload_mb, packed_from=packed_from)
        submission = await receiver.receive(request, competitor, contest.conditions(game).game, upload)
        return _submission(workspace, submission, playing=False)

    @api.get("/submissions", responses=_refusals())
    def list_submissions(competitor: Annotated[Competitor, Depends(caller)]) -> shapes.Submissions:
        """Your submissions, newest first."""
        own = [_submission(workspace, *listed) for listed in own_submissions.listed(workspace, competitor)]
        return shapes.Submissions(competitor=competitor.name, submissions=own[::-1])

    @api.get("/submissions/{id}", responses=_refusals("not_found"))
    def get_submission(
        competitor: Annotated[Competitor, Depends(caller)], id: Annotated[int, Path(ge=1, lt=2**31)]
    ) -> shapes.Submission:
        """One of your submissions. Ask again until it is no longer queued."""
        for submission, playing in own_submissions.listed(workspace, competitor, id):
            return _submission(workspace, submission, playing)
        raise Refusal("not_found", f"You have no submission {id}. `arena submissions` lists yours.")

    @api.get("/games", responses=_refusals("not_found"))
    def list_games(
        competitor: Annotated[Competitor, Depends(caller)],
        game: Annotated[str, game_name],
        bot: Annotated[str | None, _NAME] = None,
        against: Annotated[str | None, _NAME] = None,
        only: Only = None,
        before: Annotated[int | None, Query(description="Only games with a lower id.")] = None,
        limit: Annotated[int, Query(ge=1, le=1000)] = 20,
    ) -> shapes.Games:
        """The games that your bots played."""
        wanted = own_games.GameFilter(
            game=contest.conditions(game).game,
            bot=bot,
            against=against,
            only=only,
            before=before,
            limit=limit,
        )
        return shapes.Games(
            games=[shapes.Game(**row) for row in own_games.listed(workspace, competitor, wanted)]
        )

    @api.get("/games/{id}", responses=_refusals("not_found", "live"), response_model=dict[str, Any])
    def get_game(
        competitor: Annotated[Competitor, Depends(caller)],
        id: Annotated[int, Path(ge=1)],
        remarks: Annotated[bool, Query(description="Keep your bot's remarks, which need format 2.")] = False,
    ) -> Response:
        """One of your games, with your bot's log, as a file for `arena replay`."""
        saved, _ = own_games.load(workspace, competitor, id)
        return Response(
            encode_game(saved if remarks else saved.without_remarks()), media_type="application/json"
        )

    return api


def _terms(contest: Contest) -> shapes.ContestTerms:
    return shapes.ContestTerms(
        title=contest.title,
        deadline=contest.deadline,
        open=contest.is_open(),
        games=[
            shapes.GameTerms(
                name=name,
                title=find_game(name).title,
                rules=conditions.options,
                limits=msgspec.structs.asdict(conditions.limits),
            )
            for name, conditions in contest.games.items()
        ],
        upload_mb=contest.upload_mb,
        submissions_per_hour=contest.submissions_per_hour,
    )


def _submission(workspace: Workspace, submission: StoredSubmission, playing: bool) -> shapes.Submission:
    report = cache_paths.hidden_in_text(str(submission.report or ""), workspace.cache)
    received = submission.received_at.replace(tzinfo=UTC)
    fields: dict[str, Any] = submission._asdict() | {"report": report}
    return shapes.Submission(**fields, received=received, new=submission.new_version, playing=playing)


def _refusals(*causes: RefusalCause) -> dict[int | str, dict[str, Any]]:
    """Return the OpenAPI description of a route's refusals: these, and those that any route may give."""
    everywhere: tuple[RefusalCause, ...] = ("token", "bot", "busy")
    listed = (STATUS[cause] for cause in (*everywhere, *causes))
    return {status: {"model": shapes.Problem, "description": meaning} for status, meaning in listed}
