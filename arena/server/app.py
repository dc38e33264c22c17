"""The web application, and running it."""

import socket
from collections.abc import Sequence
from http import HTTPStatus

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from arena.contest import Refusal
from arena.contest.chore import Chore, complain
from arena.contest.host import check_health
from arena.contest.settings import Contest
from arena.errors import ArenaError
from arena.server import api, pages, shapes
from arena.store.workspace import Workspace

_HEADERS = {
    "content-security-policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",
    "cache-control": "no-store",
}


def application(workspace: Workspace, contest: Contest, chores: Sequence[Chore]) -> ASGIApp:
    app = FastAPI(
        title="Dice Arena",
        version="1",
        docs_url=None,  # both viewers load their scripts from another host
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers=dict.fromkeys((ArenaError, OSError, RequestValidationError), _refuse),
    )

    @app.get("/healthz", responses={503: {"model": shapes.Problem}})
    def health() -> dict[str, bool]:
        """Answers 200 while the database can be read and the background work is alive."""
        check_health(workspace, chores)
        return {"ok": True}

    app.include_router(api.router(workspace, contest))
    app.include_router(pages.router(workspace, contest))
    return _with_headers(app)


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise ArenaError(f"Cannot listen on {host}, port {port}: {cause}. Change --port or --host.") from None


def run(app: ASGIApp, listener: socket.socket) -> None:
    """Until SIGINT or SIGTERM, which is raised again once the requests under way have had a second."""
    config = uvicorn.Config(
        app, log_level="warning", server_header=False, ws="none", lifespan="off", timeout_graceful_shutdown=1
    )
    uvicorn.Server(config).run([listener])


async def _refuse(request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, RequestValidationError):
        faults = (f"{fault['loc'][-1]}: {fault['msg']}." for fault in error.errors())
        error = Refusal("bot", " ".join(faults))
    if not isinstance(error, Refusal):  # its message may name the server's files or its database
        complain(f"A {request.method} request", error)
        error = Refusal("busy", "The server cannot use its storage. Try again soon, or tell the organiser.")
    status = api.STATUS[error.cause][0]
    headers = {"www-authenticate": "Bearer"} if status == HTTPStatus.UNAUTHORIZED else None
    return JSONResponse({"detail": str(error)}, status, headers)


def _with_headers(app: ASGIApp) -> ASGIApp:
    added = [(name.encode(), value.encode()) for name, value in _HEADERS.items()]

    async def wrapped(scope: Scope, receive: Receive, send: Send) -> None:
        async def sending(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *added]
            await send(message)

        await app(scope, receive, sending)

    return wrapped
