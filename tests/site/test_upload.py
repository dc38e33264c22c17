"""A competitor's own pages, in Chromium, against a real server.

The deadline has passed and everyone has an extension, so that only the placement matches are played.
"""

import http.server
import shutil
import threading
from contextlib import closing
from datetime import datetime, timedelta

import pytest

from arena.people import competitors
from arena.store import people as stored
from arena.store.tables import now
from arena.store.workspace import Workspace
from tests.bots import bot
from tests.conftest import ROOT, Arena
from tests.served import ServedContest

PHONE = {"viewport": {"width": 375, "height": 700}, "reduced_motion": "reduce"}
NOTING = """
from arena.sdk import run
def decide(turn):
    print("my log")
    turn.note("my note")
    return turn.legal[0]
run(decide)
"""


@pytest.fixture(scope="module")
def contest(tmp_path_factory):
    arena = Arena(tmp_path_factory.mktemp("pages"))
    arena.write("lib/pig-1.dist-info/METADATA", "Name: pig\nVersion: 1\n")
    arena.write("lib/pig-1.dist-info/entry_points.txt", "[arena.games]\npig = arena_pig\n")
    shutil.copytree(ROOT / "examples/pig/arena_pig", arena.folder / "lib/arena_pig")
    arena.env["PYTHONPATH"] = str(arena.folder / "lib")
    games = ["battle", "dinos", "pig"]
    with closing(ServedContest(arena, "deadline = 2020-01-01T00:00:00Z", games)) as contest:
        yield contest
        assert "Traceback" not in contest.log.read_text()


def extend(contest, name, until):
    with closing(Workspace(contest.arena.folder / "results")) as workspace, workspace.db.writing() as sql:
        stored.change_competitor(sql, competitors.named(sql, name), deadline=until)


@pytest.fixture
def visit(contest, new_page):
    def signed_in(name, **settings):
        token, page = contest.token(name), new_page(**settings)
        extend(contest, name, datetime(2999, 1, 1))
        page.set_default_timeout(120_000)
        page.goto(contest.url)
        page.get_by_role("link", name="Submit", exact=True).click()
        page.get_by_label("Token").fill(token)
        page.get_by_role("button", name="Sign in").click()
        page.get_by_role("button", name="Sign out").wait_for()
        page.wait_for_load_state()  # the button shows before the page's deferred scripts have run
        return page

    return signed_in


def submit(page, file, shows):
    page.get_by_label("File", exact=True).set_input_files(file)
    page.get_by_role("button", name="Submit for").click()
    page.locator("#answer h2", has_text=shows).wait_for()


def source(name, text):
    return {"name": name, "mimeType": "text/plain", "buffer": text.encode()}


def tab(page, name):
    page.get_by_role("navigation").get_by_role("link", name=name, exact=True).last.click()
    page.wait_for_load_state()


def test_from_a_starter_to_a_replay_and_a_challenge_on_a_phone(contest, visit, axe, tmp_path):
    page = visit("Ann <i>", **PHONE)

    def is_sound():
        page.add_style_tag(content="* { background-image: none !important }")
        assert axe(page) == [] and page.evaluate("document.documentElement.scrollWidth") <= 375

    with page.expect_download() as download:
        page.get_by_role("link", name="Python", exact=True).click()
    download.value.save_as(starter := tmp_path / download.value.suggested_filename)
    submit(page, starter, "Ann -i-@1 is your entry")
    page.locator("#games").get_by_role("link", name="Replay").first.wait_for()
    submit(page, source("bot.py", "raise OSError('<img src=x onerror=alert(1)>')"), "OSError: <img src=x")
    is_sound()

    submit(page, source("apple.py", NOTING), "apple@1 is your entry")
    page.locator("#games").get_by_role("link", name="Replay").first.wait_for()
    assert "apple@1" in page.inner_text("#games") and "Ann" not in page.inner_text("#games")

    tab(page, "Games")
    page.get_by_label("Result").select_option("Losses")
    page.get_by_label("Opponent").select_option("greedy")
    page.get_by_label("My version").select_option("apple@1")
    page.get_by_role("button", name="Show").click()
    page.wait_for_url("**/me/games?*only=losses*")
    assert set(page.locator(".result").all_inner_texts()) == {"Lost"}
    is_sound()
    page.get_by_role("link", name="Replay").first.click()
    page.locator("#board svg").wait_for()
    assert all(words in page.text_content("main") for words in ("my log", "my note", "Luck and mistakes"))
    page.get_by_role("link", name="My games").click()

    tab(page, "Versions")
    page.get_by_role("link", name="apple@1", exact=True).click()
    page.get_by_text("Bot, version 1").wait_for()
    page.go_back()
    page.get_by_role("button", name="Enter Ann -i-@1").click()
    page.locator("#standing", has_text="entry is Ann -i-@1").wait_for()
    is_sound()

    tab(page, "Challenges")
    is_sound()
    page.get_by_label("Opponent").select_option(label="apple@1")
    page.get_by_role("button", name="Challenge").click()
    page.get_by_role("link", name="Replay game 10").wait_for()
    is_sound()
    page.get_by_role("link", name="Replay game 10").click()
    page.locator("#board svg").wait_for()

    page.goto(f"{contest.url}/upload")
    page.get_by_role("button", name="Sign out").click()
    page.get_by_label("Token").wait_for()
    is_sound()


def test_the_page_keeps_its_game_and_notices_the_deadline_and_a_new_token(contest, visit, axe):
    page = visit("Bo", timezone_id="Asia/Tokyo", color_scheme="dark")
    assert "Your extension ends on 1 Jan 2999, 09:00" in page.inner_text("#standing")
    tab(page, "Dinosaurs vs. Ponies")
    submit(page, source("bot.py", "first"), "'first' is not defined")
    page.reload()
    submit(page, source("bot.py", "second"), "'second' is not defined")
    page.goto(f"{contest.url}/upload")
    page.get_by_role("heading", name="Upload for Dinosaurs").wait_for()
    page.add_style_tag(content="* { background-image: none !important }")
    assert axe(page) == []

    extend(contest, "Bo", now() + timedelta(seconds=1))
    page.get_by_role("heading", name="Submissions are closed").wait_for()
    token = contest.token("Bo")
    page.get_by_label("Token").wait_for()
    assert [one["game"] for one in contest.get(token, "submissions").json()["submissions"]] == ["dinos"] * 2


def test_refusals_are_pages_and_a_page_on_another_port_cannot_act(contest, visit, browser):
    """Chromium logs each refusal as an error, so this page is not one of the watched."""
    page = visit("Cy")
    with browser.new_context(storage_state=page.context.storage_state()) as context:
        page = context.new_page()
        page.goto(f"{contest.url}/no/such/page")
        page.get_by_role("link", name="My pages").click()
        assert page.evaluate("document.cookie") == ""
        page.get_by_label("File", exact=True).set_input_files(source("expert.py", bot()))
        page.get_by_role("button", name="Submit for").click()
        page.get_by_role("alert").get_by_text("belongs to a house bot").wait_for()

        class Neighbour(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                self.send_response(200)
                self.end_headers()
                form = f'<form method="post" action="{contest.url}/sign-out"><button>Go</button></form>'
                self.wfile.write(f"<!doctype html>{form}".encode())

        with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Neighbour) as neighbour:
            threading.Thread(target=neighbour.serve_forever, daemon=True).start()
            page.goto(f"http://127.0.0.1:{neighbour.server_port}/")
            page.get_by_role("button").click()
            page.get_by_text("did not come from this site").wait_for()
            neighbour.shutdown()
        assert page.goto(f"{contest.url}/me/versions").status == 200


def test_a_terminal_can_submit_for_a_game_that_only_the_server_has(contest, arena):
    arena.env["ARENA_TOKEN"] = contest.token("Di")
    extend(contest, "Di", datetime(2999, 1, 1))
    submitted = arena("submit", arena.write("bot.py", bot()), "--game", "pig", "--server", contest.url)
    assert "Stored as Di@1" in submitted.stdout
    refusal = arena("history", "--game", "chess", "--server", contest.url, status=1).stderr
    assert "It has: battle, dinos, pig" in refusal
