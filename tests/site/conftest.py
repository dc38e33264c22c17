"""A real Chromium. Every page that a test opens must log no error and ask nothing of another host."""

import os
import re
import shutil
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

from arena.site import publish
from arena.site import replay as viewer
from arena.store.workspace import Workspace
from tests.conftest import lacking
from tests.generated import Generator

# The headless shell comes first, as it needs far less CPU time for each page.
BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--js-flags=--liftoff-only",  # Optimising Pyodide costs more than it saves in a test.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]
# These save the tests more CPU time. They are apart from FLAGS, with which a benchmark times the pages.
_SAVINGS = [
    "--js-flags=--liftoff-only --no-turbofan --no-maglev --single-threaded-gc --min-semi-space-size=32",
    # A tab keeps its frame from page to page, and the browser starts fewer processes.
    "--enable-features=RenderDocument:level/crashed-frame,NetworkServiceInProcess2",
    "--in-process-gpu",
    "--disable-gl-drawing-for-tests",  # Pages are laid out and painted, but never put on a screen.
]
# Playwright matches a pattern itself, whereas a function would have to be asked about every request.
OUTSIDE = re.compile(r"^(?!(file|data|about|blob):|\w+://127\.0\.0\.1(:\d+)?/)")
AXE = Path(os.environ.get("AXE_CORE") or Path(__file__).parents[2] / "node_modules/axe-core/axe.min.js")


@pytest.fixture(scope="module")
def browser():
    """Not for the session: while Playwright runs, no other test can have an event loop."""
    path = next(filter(None, map(shutil.which, BROWSERS)), None)
    if path is None:
        lacking("Chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        try:
            browser = playwright.chromium.launch(executable_path=path, args=FLAGS + _SAVINGS)
        except Exception as error:
            lacking(f"a Chromium that starts: {error}")
        yield browser
        browser.close()


def watched_page(browser, problems, **settings):
    """Open a page in a new context. Its errors, dialogs and outside requests are added to `problems`."""

    def refuse(route):
        problems.append(f"outside request: {route.request.url}")
        route.abort()

    context = browser.new_context(**settings)
    context.route(OUTSIDE, refuse)
    page = context.new_page()
    page.set_default_timeout(20_000)
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("dialog", lambda dialog: (problems.append(f"dialog: {dialog.message}"), dialog.dismiss()))
    return page


@pytest.fixture
def new_page(browser):
    """Makes watched pages. It takes the settings of Playwright's `new_context`."""
    pages, problems = [], []

    def make(**settings):
        pages.append(watched_page(browser, problems, **settings))
        return pages[-1]

    yield make
    for page in pages:
        page.context.close()
    assert problems == []


@pytest.fixture(scope="module")
def lend_page(browser):
    """Lends a watched page that earlier tests have used, as a new one costs more than most tests do.

    Its size, media, storage and pointer are reset. A test that adds routes or listeners needs `new_page`.
    """
    spare = []

    @contextmanager
    def lend(width, height, reduced_motion):
        if spare:
            page, problems = spare.pop()
        else:
            problems = []
            page = watched_page(browser, problems)
        page.set_viewport_size({"width": width, "height": height})
        page.emulate_media(media="screen", color_scheme="light", reduced_motion=reduced_motion)
        yield page
        page.evaluate("() => { try { localStorage.clear(), sessionStorage.clear(); } catch {} }")
        page.goto("about:blank")
        page.mouse.move(0, 0)
        assert problems == []
        if page.evaluate("'__pwClock' in window"):  # Playwright cannot give a page its real clock back.
            page.context.close()
        else:
            spare.append((page, problems))

    return lend


@pytest.fixture
def page(lend_page):
    with lend_page(1280, 720, "no-preference") as page:
        yield page


@pytest.fixture(scope="session")
def axe():
    """`axe(page)` lists what axe-core finds serious or critical on it."""
    if not AXE.is_file():
        lacking("axe-core: run `npm install --no-save axe-core`, or set AXE_CORE to axe.min.js")
    source = AXE.read_text()

    def serious(page):
        if not page.evaluate("'axe' in window"):
            page.evaluate(source)
        # Preloading would fetch the style sheets, which a page opened from disk may not do.
        found = page.evaluate(
            "axe.run({preload: false, resultTypes: ['violations']}).then(r => r.violations)"
        )
        return [
            f"{violation['id']}: {node['html'][:120]} {node['failureSummary']}"
            for violation in found
            if violation["impact"] in ("serious", "critical")
            for node in violation["nodes"][:3]
        ]

    return serious


@pytest.fixture
def watch(tmp_path):
    def visit(page, saved, address="", **options):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.html"
        path.write_text(viewer.replay_page(saved, **options), encoding="utf-8")
        page.goto(path.as_uri() + address)
        return page

    return visit


@pytest.fixture
def install(monkeypatch, pytestconfig):
    monkeypatch.syspath_prepend(pytestconfig.rootpath / "examples/pig")  # for its evaluator

    def as_plug_in(game, drawing=None):
        monkeypatch.setattr("arena.records.record.find_game", lambda *_: game)
        monkeypatch.setattr(viewer, "drawing_script", lambda _: drawing)
        return game

    return as_plug_in


@pytest.fixture
def phone(lend_page):
    """Small and still, since painting is most of what tests of replays cost."""
    with lend_page(375, 640, "reduce") as page:
        yield page


@pytest.fixture
def workspace(tmp_path):
    workspace = Workspace(tmp_path)
    yield workspace
    workspace.close()


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """A published site with some of everything. Its best bot has a name that the arena would refuse."""
    workspace = Workspace(tmp_path_factory.mktemp("sample"))
    hostile = """=</title></script><img src=x onerror=alert(1)>"'><b>{{7*7}}&amp;/../x"""
    rated = Generator(workspace, options={"hq": 2}, quick=True, luck=True)
    entered = [rated.bot(hostile, 9), rated.bot("Zoë", 3), rated.bot("ada", -9), rated.bot("W" * 64, -3)]
    entered.append(rated.bot("flaky", 0, crashes=0.2))
    unsandboxed = Generator(workspace, options={"hq": 1}, sandboxed=False, quick=True)
    unsandboxed.skills, unsandboxed.crashes = rated.skills, rated.crashes
    practice = unsandboxed.tournament(entered[1:3], games=10, seed=1)
    swiss = rated.tournament(entered, format="swiss", games=20)
    entered[1] = rated.bot("Zoë", 4)
    knockout = rated.tournament(entered, format="knockout", games=20)
    round_robin = rated.tournament(entered, games=60)
    running = rated.tournament(entered, games=20, most_series=7)
    rated.bot("newcomer")
    publish(workspace)
    yield SimpleNamespace(
        workspace=workspace,
        site=workspace.site,
        hostile=hostile,
        practice=practice,
        swiss=swiss,
        knockout=knockout,
        round_robin=round_robin,
        running=running,
    )
    workspace.close()
