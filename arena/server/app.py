"""Puts a contest's routes together as a web application, and serves it."""

import socket
from collections.abc import Sequence
from http import HTTPStatus

import uvicorn
from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from arena.contest.host import check_health
from arena.contest.jobs import BackgroundJob, log_failure
from arena.errors import ArenaError, Refusal
from arena.server import api, own_pages, public_pages, session, shapes
from arena.server.uploads import UploadReceiver
from arena.server.view import View, wants_a_page
from arena.store.contest import Contest
from arena.store.workspace import Workspace

_HEADERS = {
    "content-security-policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
}


def application(workspace: Workspace, contest: Contest, jobs: Sequence[BackgroundJob]) -> ASGIApp:
    """Return the ASGI application. A refusal becomes a page for a browser, and JSON for a program."""
    view, receiver = View(workspace, contest), UploadReceiver(workspace, contest)

    def refuse(request: Request, error: Exception) -> Response:
        status, detail = _explained(request, error)
        if wants_a_page(request):
            return view.problem(request, status, detail)
        headers = {"www-authenticate": "Bearer"} if status == HTTPStatus.UNAUTHORIZED else None
        return JSONResponse({"detail": detail}, status, getattr(error, "headers", headers))

    app = FastAPI(
        title="Dice Arena",
        version="1",
        docs_url=None,  # both viewers load their scripts from another host
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    for kind in (ArenaError, OSError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, refuse)

    @app.get("/healthz", responses={503: {"model": shapes.Problem}})
    def health() -> dict[str, bool]:
        """Answers 200 while the database can be read and the background work is alive."""
        check_health(workspace, jobs)
        return {"ok": True}

    app.include_router(api.router(workspace, contest, receiver))
    for router in (
        own_pages.submission_routes(view, receiver),
        own_pages.game_routes(view),
        own_pages.editor_routes(view),
        session.router(view),
        public_pages.router(view),
    ):
        app.include_router(router, include_in_schema=False, dependencies=[Depends(session.check_origin)])
    return _with_headers(app)


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except (OSError, TypeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise ArenaError(f"Cannot listen on {host}, port {port}: {cause}.", "other_address") from None
    # Connections inherit this. Without it, a body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def run(app: ASGIApp, listener: socket.socket) -> None:
    """Serve until SIGINT or SIGTERM, which is raised again once the requests under way have had a second."""
    config = uvicorn.Config(
        app, log_level="warning", server_header=False, ws="none", lifespan="off", timeout_graceful_shutdown=1
    )
    uvicorn.Server(config).run([listener])


def _explained(request: Request, error: Exception) -> tuple[int, str]:
    """Return the HTTP status and the message with which to answer a request that raised `error`."""
    if isinstance(error, HTTPException):
        return error.status_code, error.detail
    if isinstance(error, RequestValidationError):
        faults = (f"{fault['loc'][-1]}: {fault['msg']}." for fault in error.errors())
        error = Refusal("bot", " ".join(faults))
    if not isinstance(error, Refusal):  # its message may name the server's files or its database
        log_failure(f"A {request.method} request", error)
        error = Refusal("busy", "The server cannot use its storage. Try again soon, or tell the organiser.")
    return api.STATUS[error.cause][0], str(error)


def _with_headers(app: ASGIApp) -> ASGIApp:
    """Wrap an application so that every response has the security headers, unless it sets its own."""
    added = [(name.encode(), value.encode()) for name, value in _HEADERS.items()]

    async def wrapped(scope: Scope, receive: Receive, send: Send) -> None:
        async def sending(message: Message) -> None:
            if message["type"] == "http.response.start":
                own = {name for name, _ in message["headers"]}
                message["headers"] = [*message["headers"], *(one for one in added if one[0] not in own)]
            await send(message)

        await app(scope, receive, sending)

    return wrapped
