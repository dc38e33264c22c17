"""Renders the pages that the server makes on request: a competitor's own, the sign-in form and errors."""

import hashlib
import textwrap
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from fastapi import Request
from fastapi.responses import HTMLResponse, RedirectResponse

from arena.contest.own_ratings import OwnRatings
from arena.contest.own_submissions import MySubmissions
from arena.errors import ArenaError, Hint, Refusal
from arena.games import find_game
from arena.people import tokens
from arena.people.competitors import person_behind
from arena.records.check_report import CheckReport
from arena.reports import cache_paths
from arena.site import manual, paths
from arena.site.header import Header, read_header
from arena.site.render import environment
from arena.site.starters import LANGUAGE_TITLES
from arena.store.contest import Contest
from arena.store.people import Competitor
from arena.store.workspace import Workspace

READ = ["GET", "HEAD"]
_SIGNED_OUT = (
    "You have been signed out, because your token was replaced or revoked, or your sign-in expired. "
    "The organiser can give you a new token."
)
_WHOLE_FOLDER = "For a bot of several files, upload a .zip of their folder."
_HINTS: dict[Hint, str] = {
    "tight_limits": "Tell the organiser.",
    "missing_file": _WHOLE_FOLDER,
    "missing_library": _WHOLE_FOLDER,
}


class View:
    """Renders the templates in templates/own/ for one contest."""

    def __init__(self, workspace: Workspace, contest: Contest) -> None:
        self.workspace, self.contest = workspace, contest
        # Browsers do not keep cookies apart by port, and one machine may host two contests.
        self.cookie = f"arena-{hashlib.sha256(bytes(workspace.folder)).hexdigest()[:8]}"
        self._guides = manual.links(manual.guides())
        self._titles = {name: find_game(name).title for name in contest.games}
        self._ratings = OwnRatings(workspace, contest)

    def visitor(self, request: Request) -> Competitor | None:
        """Return the competitor who is signed in, or None."""
        key = request.cookies.get(self.cookie)
        return tokens.signed_in(self.workspace, key) if key else None

    def competitor(self, request: Request) -> Competitor:
        """Return the competitor who is signed in, or raise Refusal."""
        if competitor := self.visitor(request):
            return competitor
        raise Refusal("token", "You are not signed in. Sign in with your token, then try again.")

    def playable(self) -> dict[str, str]:
        """Return the path of the page for playing and writing a bot, for each game that has one."""
        pages = {name: paths.play(name) for name in self.contest.games}
        return {name: page for name, page in pages.items() if (self.workspace.site / page).is_file()}

    def header(self) -> Header:
        try:
            return read_header(self.workspace, self.contest)
        except ArenaError:  # this may be the page that says that the database is out of reach
            return Header(self.contest, [], [])

    def page(self, request: Request, template: str, status: int = 200, **values: Any) -> HTMLResponse:
        shared = self.header().for_templates() | {
            "guides": self._guides,
            "playable": self.playable(),
            "titles": self._titles,
            "starters": LANGUAGE_TITLES,
            "for_web": lambda report: for_web(report).without_server_paths(self.workspace.cache),
        }
        where = {"here": _path(request), "root": root(request)}
        text = environment().get_template(f"own/{template}").render(shared | where | values)
        return HTMLResponse(text, status)

    def own_page(
        self, request: Request, template: str, me: Competitor, mine: MySubmissions, **values: Any
    ) -> HTMLResponse:
        """Render a signed-in competitor's page, which is headed by their entry and its rating."""
        person = person_behind(self.workspace, me)
        values |= {"me": me, "person": person, "mine": mine, "ratings": self._ratings.of_game(mine.game)}
        return self.page(request, template, game=mine.game, **values)

    def problem(self, request: Request, status: int, detail: str) -> HTMLResponse:
        """Render a refusal, or the sign-in page if the visitor is not signed in."""
        if status == 401:
            return self.sign_in_page(request, status, detail if request.method == "POST" else "")
        return self.page(request, "problem.html", status, detail=detail, missing=status == 404)

    def sign_in_page(
        self, request: Request, status: int = 200, problem: str = "", back: str = ""
    ) -> HTMLResponse:
        """Render the sign-in form, which leads back to the page that was asked for."""
        asked = f"{_path(request)}?{request.url.query}".rstrip("?") if request.method in READ else "upload"
        if not problem and request.cookies.get(self.cookie):
            problem = _SIGNED_OUT
        game = request.query_params.get("game", "")
        game = game if game in self._titles else next(iter(self._titles))
        return self.page(request, "sign_in.html", status, problem=problem, back=back or asked, game=game)


def redirect(request: Request, path: str) -> RedirectResponse:
    return RedirectResponse(root(request) + path, 303)


def root(request: Request) -> str:
    """Return the relative path to the site's root, so that a proxy may serve the contest under a path."""
    return paths.root(_path(request))


def wants_a_page(request: Request) -> bool:
    """Say whether a refusal is for a person to read, and not for a program or the upload script."""
    path = request.scope["path"]
    for_a_program = path.startswith("/api/") or path.endswith((".json", "/healthz"))
    return not for_a_program and request.headers.get("accept") != "application/json"


def _path(request: Request) -> str:
    """Return the request's path as the browser has it, with %2F not decoded to a slash."""
    raw: bytes = request.scope["raw_path"]
    return raw.decode(errors="replace")[1:]


class WebReport(NamedTuple):
    """A check's report, as a competitor's pages show it."""

    headline: str  # the cause of a failure, or the verdict on a bot that passed
    advice: str
    sections: list[tuple[str, str]]  # the evidence, each block with its heading

    def without_server_paths(self, build_cache: Path) -> "WebReport":
        hide = partial(cache_paths.hidden_in_text, build_cache=build_cache)
        sections = [(heading, hide(text)) for heading, text in self.sections]
        return WebReport(hide(self.headline), hide(self.advice), sections)


def for_web(report: CheckReport) -> WebReport:
    """Lay out a report for a competitor who has only a browser: the cause first, and no commands."""
    summary, _, older_text = report.summary.partition("\n")
    if older_text or report.ok:
        text = older_text.strip("\n") or report.details()
        return WebReport(summary, "", [("The check", textwrap.dedent(text))] if text else [])
    fault = report.fault
    stderr = [("The end of its error output", fault.stderr)] if fault and fault.stderr else []
    advice = [fault.advice(_HINTS)] if fault else []
    return WebReport(
        headline=report.error_line or (fault.cause if fault else summary),
        advice=" ".join([*advice, *report.notes]).strip(),
        sections=[*stderr, *report.evidence],
    )
