"""What the server's own pages share: who is looking, and the site's frame."""

import hashlib
from typing import Any

from fastapi import Request
from fastapi.responses import HTMLResponse, RedirectResponse

from arena.errors import ArenaError, Refusal
from arena.games import find_game
from arena.people import tokens
from arena.play.starters import STARTER_LANGUAGES
from arena.server.reports import for_web
from arena.site import manual, paths
from arena.site.menu import Frame, read_frame
from arena.site.render import environment
from arena.store.contest import Contest
from arena.store.people import Competitor
from arena.store.workspace import Workspace

READ = ["GET", "HEAD"]
_STARTERS = {
    name: {"cpp": "C++", "javascript": "JavaScript"}.get(name, name.title()) for name in STARTER_LANGUAGES
}


class View:
    def __init__(self, workspace: Workspace, contest: Contest) -> None:
        self.workspace, self.contest = workspace, contest
        # Browsers do not keep cookies apart by port, and one machine may host two contests.
        self.cookie = f"arena-{hashlib.sha256(bytes(workspace.folder)).hexdigest()[:8]}"
        self._guides = manual.links(manual.guides())
        self._titles = {name: find_game(name).title for name in contest.games}

    def visitor(self, request: Request) -> Competitor | None:
        key = request.cookies.get(self.cookie)
        return tokens.signed_in(self.workspace, key) if key else None

    def competitor(self, request: Request) -> Competitor:
        if competitor := self.visitor(request):
            return competitor
        raise Refusal("token", "You are not signed in. Sign in with your token, then try again.")

    def page(self, request: Request, template: str, status: int = 200, **values: Any) -> HTMLResponse:
        try:
            frame = read_frame(self.workspace, self.contest)
        except ArenaError:  # this may be the page that says that the database is out of reach
            frame = Frame(self.contest, [], [])
        shared = {
            "guides": self._guides,
            "titles": self._titles,
            "terms": self.contest,
            "starters": _STARTERS,
            "for_web": for_web,
        }
        where = {"here": _path(request), "root": root(request)}
        text = environment().get_template(f"own/{template}").render(frame._asdict() | shared | where | values)
        return HTMLResponse(text, status)

    def problem(self, request: Request, status: int, detail: str) -> HTMLResponse:
        if status == 401:
            return self.sign_in_page(request, status, detail if request.method == "POST" else "")
        return self.page(request, "problem.html", status, detail=detail, missing=status == 404)

    def sign_in_page(
        self, request: Request, status: int = 200, problem: str = "", back: str = ""
    ) -> HTMLResponse:
        """It leads back to the page that was asked for."""
        asked = f"{_path(request)}?{request.url.query}".rstrip("?") if request.method in READ else "upload"
        game = request.query_params.get("game", "")
        game = game if game in self._titles else next(iter(self._titles))
        return self.page(request, "sign_in.html", status, problem=problem, back=back or asked, game=game)


def see(request: Request, path: str) -> RedirectResponse:
    return RedirectResponse(root(request) + path, 303)


def root(request: Request) -> str:
    """Every address is relative, so that a proxy may put the contest under a path."""
    return paths.root(_path(request))


def wants_a_page(request: Request) -> bool:
    """Whether a refusal is for a person to read, and not for a program or for the upload form's script."""
    path = request.scope["path"]
    for_a_program = path.startswith("/api/") or path.endswith((".json", "/healthz"))
    return not for_a_program and request.headers.get("accept") != "application/json"


def _path(request: Request) -> str:
    """As the browser has it, where %2F is no slash."""
    raw: bytes = request.scope["raw_path"]
    return raw.decode(errors="replace")[1:]
