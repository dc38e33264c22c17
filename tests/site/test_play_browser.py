"""Playing and writing a bot in real browsers, under the real Pyodide.

Starting Python is most of the cost, so each page is opened once, and its tests go on from one another.
"""

import json
import mimetypes
import re
import shutil
import threading
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import urljoin, urlsplit

import httpx
import msgspec
import pytest
import uvicorn

from arena.games import find_game
from arena.records.protocol import Limits
from arena.records.record import Conditions
from arena.server import app
from arena.site import keep_offline, publish
from arena.site.browser import runtime
from arena.store import submissions
from arena.store.contest import save_contest
from arena.store.workspace import Workspace
from tests.browser_games import GAMES, NAMES, STARTER, ask, install_pig, random_game, worker
from tests.conftest import lacking
from tests.firefox import Firefox
from tests.staged import StagedContest

PHONE = {"viewport": {"width": 375, "height": 700}, "has_touch": True, "color_scheme": "dark"}
NO_PAUSES = "document.getElementById('speed').selectedOptions[0].value = 1e6"
STORED = "Page.recall('match')"
# Points at the board, or presses the main button, whenever it is the person's turn.
PLAY_TO_THE_END = """new Promise((resolve) => {
  let clicks = 0;
  const timer = setInterval(() => {
    if (document.querySelector("#stage.over")) return clearInterval(timer), resolve(clicks);
    const open = document.querySelectorAll(".target.open, #choices .primary");
    open[clicks++ * 7 % 11 % open.length]?.dispatchEvent(new MouseEvent("click"));
  }, 5);
})"""
SHORT = {"battle": {"hq": 2}, "diceland": {"hexes": 8}, "dinos": {"max_turns": 6}}


@pytest.fixture(scope="module")
def contest(tmp_path_factory):
    """A contest of short games, with a local copy that npm has fetched, served from this process."""
    if not shutil.which("npm"):
        lacking("npm on PATH")
    with closing(Workspace(tmp_path_factory.mktemp("contest"))) as workspace:
        stage, originals, unpack = StagedContest(workspace), {}, runtime._unpack

        def noting(library, *rest):
            files = unpack(library, *rest)
            originals.update({library.address + name: content for name, content in files.items()})
            return files

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(runtime, "_unpack", noting)
            keep_offline(workspace)
        games = {name: Conditions.of(find_game(name)(rules), Limits(), True) for name, rules in SHORT.items()}
        stage.contest = msgspec.structs.replace(stage.contest, games=games)
        save_contest(workspace, stage.contest)
        publish(workspace)
        requests, application = [], app.application(workspace, stage.contest, [])

        async def recorded(scope, receive, send):
            requests.append(scope["path"])
            await application(scope, receive, send)

        server = uvicorn.Server(uvicorn.Config(recorded, log_level="error", ws="none", lifespan="off"))
        with app.listen("127.0.0.1", 0) as listener:
            url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            (thread := threading.Thread(target=server.run, args=([listener],))).start()
            yield SimpleNamespace(
                url=url, site=workspace.site, stage=stage, originals=originals, requests=requests
            )
            server.should_exit = server.force_exit = True
            thread.join()


@contextmanager
def watched(browser, **settings):
    """A page that must raise no error and ask nothing of another host. It accepts every question."""
    with browser.new_context(reduced_motion="reduce", **settings) as context:
        page, problems = context.new_page(), []
        page.set_default_timeout(120_000)
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("dialog", lambda dialog: dialog.accept())
        context.on("request", lambda request: is_outside(request.url) and problems.append(request.url))
        yield page
        assert problems == []


def is_outside(url):
    return urlsplit(url).scheme.startswith("http") and urlsplit(url).hostname != "127.0.0.1"


@pytest.fixture(scope="module")
def battle(browser, contest):
    """Battle Dice's page on the contest's server, where Ann is signed in."""
    with watched(browser, viewport={"width": 1280, "height": 720}) as page:
        page.goto(f"{contest.url}/upload")
        page.get_by_label("Token").fill(contest.stage.tokens[0])
        page.get_by_role("button", name="Sign in").click()
        page.get_by_role("button", name="Sign out").wait_for()
        page.goto(f"{contest.url}/rules/battle.html")
        page.locator(".lead").get_by_role("link", name="Play").click()
        page.wait_for_selector(".target")
        page.evaluate(NO_PAUSES)
        yield page


def same_games_as_here(page, name):
    """A run in the browser equals one in this process, which test_play_worker compares with the SDK's."""
    request = {"source": STARTER.read_text(), "rival": "greedy", "games": 6}
    there = page.evaluate(f"Python.ask('run', {json.dumps(request)})")
    here = ask(worker(name, json.dumps(SHORT[name])), "run", **request)
    assert [there[key] for key in ("outcomes", "first", "losses")] == [
        here[key] for key in ("outcomes", "first", "losses")
    ]


def ends_as_the_rules_say(page, name):
    page.evaluate(PLAY_TO_THE_END)
    match, here = page.evaluate(STORED), worker(name, json.dumps(SHORT[name]))
    told = ask(here, "position", seed=match["seed"], moves=match["moves"], names=NAMES, seat=0, since=0)
    verdict = {None: "It is a draw.", match["seat"]: "You win!"}.get(
        told["winner"], f"{match['rival']} wins."
    )
    assert told["to_move"] is None and page.evaluate("$('prompt').textContent") == verdict


def is_isolated(page, contest):
    """A bot has no origin, cookies or storage, and its requests never reach the test's own server."""
    source = f"""
import js
assert js.origin == "null" and not hasattr(js, "document") and not hasattr(js, "localStorage")
try:
    js.indexedDB.open("any")
except Exception:
    pass
else:
    raise AssertionError("it has storage")
request = js.XMLHttpRequest.new()
request.open("GET", "{contest.url}/me/from-a-bot", False)
request.withCredentials = True
request.send()
"""
    given = json.dumps({"source": source, "rival": "random", "games": 2})
    fault = page.evaluate(f"Python.ask('run', {given})")["fault"]
    assert "NetworkError" in fault["detail"] and fault["line"] == 13
    httpx.get(f"{contest.url}/me/from-the-test", trust_env=False)
    assert "/me/from-the-test" in contest.requests and "/me/from-a-bot" not in contest.requests


def test_a_person_points_at_dice_and_sees_only_their_own(battle, axe):
    battle.goto(battle.url + "&rival=expert&seat=0&seed=3")
    battle.wait_for_function(f"() => {STORED}.seed === 3 && document.querySelector('.target')")
    assert "Seat 1: HQ 2, line hidden, hidden" in battle.get_attribute("#board > svg", "aria-label")
    assert "expert throws a line in secret." in battle.inner_text("#steps")
    assert axe(battle) == []
    for place in (0, 1, 2, 1):
        battle.locator(".target").nth(place).click()
    battle.get_by_role("button", name="Throw 2 dice again").click()
    battle.get_by_text("Player throws 2 dice again").last.wait_for()


def test_a_hint_is_experts_move_and_a_finished_game_opens_as_a_replay(battle):
    battle.wait_for_selector(".target")
    moves = battle.evaluate(STORED)["moves"]
    best = ask(worker("battle", json.dumps(SHORT["battle"])), "choose", seed=3, moves=moves, bot="expert")
    battle.get_by_role("button", name="Hint").click()
    battle.get_by_text("expert would").wait_for()
    assert battle.locator("#board .replay-better").count()
    battle.get_by_role("button", name="Move", exact=True).press("Enter")
    ends_as_the_rules_say(battle, "battle")
    assert battle.evaluate(STORED)["moves"][len(moves)] == best["move"]

    battle.get_by_role("button", name="Watch the replay").click()
    replay = battle.frame_locator("#watching iframe")
    replay.get_by_role("button", name="Last step").click()
    assert replay.locator("#caption").inner_text().endswith(" wins.")
    assert "in secret" not in replay.locator("#steps").inner_text()
    replay.get_by_role("radio", name="Player").check()
    assert "expert throws a line in secret." in replay.locator("#steps").inner_text()
    battle.keyboard.press("Escape")
    battle.wait_for_selector("#watching", state="hidden")


def test_chromium_plays_the_same_games_and_isolates_a_bot(battle, contest):
    same_games_as_here(battle, "battle")
    is_isolated(battle, contest)


def write(page, source):
    page.evaluate("(source) => ace.edit('editor').setValue(source)", source)


def run(page, expected):
    page.get_by_role("button", name="Run").click()
    page.locator("#verdict h2", has_text=expected).wait_for()


def test_the_tutorials_bot_beats_greedy_where_the_starter_lost(battle, axe, arena):
    battle.get_by_role("link", name="Write a bot").click()
    battle.wait_for_selector(".ace_keyword")
    run(battle, "greedy is still stronger")
    before = battle.inner_text(".score b")
    battle.locator(".replays button").first.click()
    assert "choices" in battle.frame_locator("#watching iframe").locator("#steps .log").first.inner_text()
    battle.get_by_role("button", name="Close").click()

    battle.get_by_role("button", name="Tutorial").click()
    battle.get_by_role("button", name="Put this bot in the editor").click()
    run(battle, "Your bot beats greedy")
    assert battle.inner_text(".score.last b") == before and "95% interval" in battle.inner_text("#verdict")
    assert axe(battle) == []

    with battle.expect_download() as download:
        battle.get_by_role("button", name="Download").click()
    download.value.save_as(file := arena.folder / download.value.suggested_filename)
    assert "def lead(" in file.read_text() and "works" in arena("check", file, "--game", "battle").stdout


def test_an_exception_points_at_its_line_and_a_bots_words_stay_text(battle):
    markup = "<img src=x onerror=alert(1)>"
    body = f"    print({markup!r})\n    t.note({markup!r})\n    {{}}[{markup!r}]"
    write(battle, f"from arena.sdk import run\ndef f(t):\n{body}\nrun(f)")
    run(battle, "failed on line 5")
    assert battle.locator(".ace_gutter-cell.ace_error").inner_text().strip() == "5"
    assert battle.inner_text("#results").count(markup) == 4 and not battle.locator("#results img").count()
    battle.get_by_role("button", name="up to the fault").click()
    replay = battle.frame_locator("#watching iframe")
    replay.locator("#comment", has_text=f"note: {markup}").wait_for()
    assert not replay.locator("img").count()
    battle.get_by_role("button", name="Close").click()


@pytest.mark.parametrize(
    "source", ["x = 1\ndef decide(turn: Turn): pass", "x = 1\ny = t'template'"], ids=["annotation", "syntax"]
)
def test_what_only_the_browsers_newer_python_allows_is_a_fault(battle, source):
    if battle.evaluate("Page.settings.setup.python") >= [3, 14]:
        pytest.skip("the arena's Python is as new as the browser's")
    write(battle, source)
    run(battle, "failed on line 2")


def test_an_endless_loop_is_stopped_and_the_editors_bot_can_then_be_played(battle):
    battle.evaluate("Python.patience = 0.5")
    write(battle, "while True:\n    print('again')")
    run(battle, "The run was stopped")
    assert "endless loop" in battle.inner_text("#verdict")
    battle.evaluate("Python.patience = 100")
    write(battle, "from arena.sdk import run\nrun(lambda turn: 'pass')")
    battle.get_by_role("link", name="Play").click()
    battle.locator("#rival").select_option("mybot")
    battle.get_by_role("button", name="New game").click()
    battle.locator(".player", has_text="mybot").wait_for()
    battle.evaluate(PLAY_TO_THE_END)
    assert battle.inner_text("#prompt").startswith("mybot forfeits. It returned 'pass', which is not legal")


def test_a_competitor_opens_their_own_version_which_does_not_run_and_submits_a_change(battle, contest):
    stage, source = contest.stage, "raise SystemExit('it ran')  # Ann's"
    own, other = stage.passes(stage.ann, "anvil", source), stage.passes(stage.bo, "bolt", "# Bo's")
    assert battle.request.get(f"{contest.url}/me/sources/{other.id}.json").status == 404
    assert httpx.get(f"{contest.url}/me/sources/{own.id}.json", trust_env=False).status_code == 401
    publish(stage.workspace)
    assert not any(b"# Ann" in file.read_bytes() for file in contest.site.rglob("*") if file.is_file())
    versions = battle.request.get(f"{contest.url}/me/versions?game=battle").text()
    address = f"play/battle.html#write&amp;version={own.id}"
    assert address in versions

    before = battle.evaluate("$('verdict').textContent")
    battle.goto(f"{contest.url}/{address.replace('&amp;', '&')}")
    battle.locator("#editor", has_text="Ann's").wait_for()
    assert battle.evaluate("$('verdict').textContent") == before
    assert battle.locator("#own-versions option").all_text_contents() == ["anvil@1"]

    write(battle, STARTER.read_text())
    battle.locator("#submit").click()
    battle.get_by_label("Bot’s name").fill("bolt")
    battle.locator("#send").click()
    assert "bolt" in battle.locator("#refusal:visible").inner_text()
    battle.get_by_label("Bot’s name").fill("")
    battle.locator("#send").click()
    battle.get_by_text("It is being built and tried").wait_for()
    with stage.workspace.db.reading() as sql:
        sent = submissions.submissions_of(sql, stage.ann.id)[-1]
        files = submissions.queued_bot(sql, sent.id).bundle.files()
    assert (sent.name, list(files.values())) == ("anvil", [STARTER.read_bytes()])


def test_dinos_is_played_to_its_end_on_a_phone_from_disk(browser, contest, axe):
    with watched(browser, **PHONE) as page:
        page.goto((contest.site / "index.html").as_uri())
        page.locator(".game", has_text="Dinosaurs").get_by_role("link", name="Play").tap()
        page.wait_for_selector(".target")
        assert page.evaluate("$('offer').getBoundingClientRect().bottom") <= 700
        page.get_by_role("button", name="Unicorn").tap()
        page.locator(".target").first.tap()
        page.get_by_text("Player places a Unicorn").last.wait_for()
        assert page.evaluate("document.documentElement.scrollWidth") == 375 and axe(page) == []
        page.evaluate(NO_PAUSES)
        ends_as_the_rules_say(page, "dinos")
        same_games_as_here(page, "dinos")


def test_firefox_plays_diceland_from_disk_and_isolates_a_bot(contest, tmp_path):
    with closing(Firefox(tmp_path)) as firefox:
        firefox.goto((contest.site / "play/diceland.html").as_uri())
        firefox.click(".target.open")
        firefox.find("#steps .seat1")
        firefox.evaluate(NO_PAUSES)
        ends_as_the_rules_say(firefox, "diceland")
        same_games_as_here(firefox, "diceland")
        is_isolated(firefox, contest)
        firefox.click("#write-link")
        firefox.find(".ace_keyword")
        firefox.evaluate("$('trial-games').value = 10")
        firefox.click("#run")
        firefox.click(".replays button")
        firefox.send("SwitchToFrame", element=firefox.find("#watching iframe"))
        firefox.find("#board .diceland")


@contextmanager
def mock_cdn(files):
    """Serves `files` on loopback as the CDN would, and yields the address that stands for the CDN's."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            content = files[runtime.CDN + self.path[1:]]
            self.send_response(200)
            self.send_header("access-control-allow-origin", "*")
            self.send_header("content-type", mimetypes.guess_type(self.path)[0])
            self.end_headers()
            with suppress(ConnectionError):
                self.wfile.write(content)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


def test_a_plug_in_loads_from_the_cdn_only_with_the_right_digests_and_a_reload_loses_nothing(
    browser, contest, arena
):
    install_pig(arena)
    arena("publish")
    file, files = arena.folder / "results/site/play/pig.html", dict(contest.originals)
    with mock_cdn(files) as address, watched(browser) as page:
        file.write_text(file.read_text().replace(runtime.CDN, address))
        page.goto(file.as_uri() + "#play&rival=expert&seat=0&seed=2")
        page.get_by_role("button", name="Hold").wait_for()
        page.get_by_label("Your move, in words").select_option("Hold")
        page.evaluate(NO_PAUSES)
        page.get_by_role("button", name="Move", exact=True).click()
        page.wait_for_selector("#steps .seat0")
        page.get_by_role("button", name="Hold").wait_for()
        board, story = page.inner_text("#board"), page.inner_text("#steps")
        assert "scores" in board and "Player holds" in story
        page.get_by_role("link", name="Write a bot").click()
        page.locator(".ace_keyword").first.wait_for()
        page.locator("#editor").click()
        page.keyboard.type("#kept")
        page.get_by_role("link", name="Play").click()

        page.reload()
        page.get_by_role("button", name="Hold").wait_for()
        assert (page.inner_text("#board"), page.inner_text("#steps")) == (board, story)
        assert "#kept" in page.evaluate("Editor.source()")

        files[runtime.PYODIDE.address + "pyodide.mjs"] += b"\n"
        files[runtime.ACE.address + "src-min-noconflict/ace.js"] += b"\n"
        page.reload()
        assert "arena publish --offline" in page.locator("#trouble", has_text="Python could not").inner_text()
        page.get_by_role("link", name="Write a bot").click()
        page.locator("#trouble", has_text="The editor could not be loaded").wait_for()


# Follows every way of pointing in each position, and returns the indices of the actions that it reaches.
REACHABLE = """(positions) => positions.map(({ steps, legal, rules }) => {
  const step = steps.reduce((previous, next) => ({ ...next, previous, better: null, marks: [] }), null);
  const reached = new Set(), picks = new Map([["null", null]]);
  for (const picked of picks.values()) {
    const { targets, buttons = [] } = drawing.point({ step, legal, picked }, rules);
    for (const one of [...targets, ...buttons]) {
      if ("action" in one) reached.add(legal.indexOf(one.action));
      else picks.set(JSON.stringify(one.pick), one.pick);
    }
  }
  for (const action of [legal[0], legal.at(-1)]) {
    const better = { seat: step.state.to_move, action };
    drawing.draw({ ...step, events: [], previous: step, better }, rules);
  }
  return [...reached].sort((a, b) => a - b);
})"""


@pytest.mark.parametrize("name", GAMES)
def test_pointing_reaches_every_legal_move_and_no_other(page, contest, name):
    moves, positions = random_game(name, 2), []
    for count in range(0, len(moves), 3 if name == "dinos" else 1):
        for seat in (0, 1):
            told = ask(worker(name), "position", seed=2, moves=moves[:count], names=NAMES, seat=seat, since=0)
            positions += [told | {"steps": told["steps"][-14:]}] if told["legal"] else []
    phases = {told["steps"][-1]["state"]["phase"] for told in positions}
    assert len(phases) == (4 if name == "diceland" else 3)
    page.goto((contest.site / f"play/{name}.replay.html").as_uri())
    reached = page.evaluate(f"(text) => ({REACHABLE})(JSON.parse(text))", json.dumps(positions))
    assert reached == [list(range(len(told["legal"]))) for told in positions]


@pytest.mark.parametrize("has_copy", [True, False], ids=["with a copy", "with no npm"])
def test_play_open_serves_the_page_on_loopback(arena, contest, has_copy):
    if has_copy:
        shutil.copytree(contest.stage.workspace.offline, arena.folder / "results/offline")
    arena.env |= {"PATH": "", "BROWSER": shutil.which("true")}
    with arena.start("play", "expert", "--game", "battle", "--rule", "hq=3", "--open") as process:
        try:
            address = re.search(r"http://127\.0\.0\.1:\S+(?=\.)", process.stdout.readline())[0]
            with httpx.Client(trust_env=False, follow_redirects=True) as client:
                page, home = client.get(address), client.get(urljoin(address, "../index.html"))
                library = client.get(urljoin(address, f"../libraries/{runtime.PYODIDE.copy_name}"))
        finally:
            process.kill()
        notes = process.stderr.read()
    assert address.endswith("/play/battle.html#play&rival=expert&seat=0")
    assert '"options": {"hq": 3' in page.text and home.text == page.text
    assert library.is_success == has_copy == (runtime.CDN not in page.text) == ("Node.js" not in notes)


def test_play_open_refuses_a_bot_that_is_not_published(arena):
    assert "random, greedy, expert" in arena("play", "master", "--game", "battle", "--open", status=2).stderr
