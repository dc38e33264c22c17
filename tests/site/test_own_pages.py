"""What a competitor's pages say at each turn of events, in Chromium.

The server runs in this process with no background jobs, so each test decides what a check finds and when.
"""

import os
import shutil
import subprocess
import threading
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta

import httpx
import pytest
import uvicorn
from msgspec.structs import replace
from playwright.sync_api import expect

from arena.contest import challenges, checker
from arena.people import erasure, tokens
from arena.records.check_report import CheckReport
from arena.records.record import LogEntry
from arena.reports import leaderboard
from arena.server import app
from arena.site import publish
from arena.store import challenges as stored_challenges
from arena.store import games, submissions
from arena.store.contest import save_contest
from arena.store.workspace import Workspace
from tests.bots import eventually
from tests.conftest import lacking, shown_in
from tests.generated import Generator
from tests.staged import StagedContest

PHONE = {"viewport": {"width": 375, "height": 640}, "reduced_motion": "reduce"}
expect.set_options(timeout=20_000)


@pytest.fixture
def stage(tmp_path):
    with closing(Workspace(tmp_path)) as workspace, app.listen("127.0.0.1", 0) as listener:
        stage = StagedContest(workspace)
        stage.generator = Generator(workspace, options={"hq": 1}, quick=True)
        stage.contest.games = {"battle": stage.generator.conditions}
        save_contest(workspace, stage.contest)
        publish(workspace)
        stage.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        served = app.application(workspace, stage.contest, [])
        server = uvicorn.Server(uvicorn.Config(served, log_level="warning", ws="none", lifespan="off"))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        yield stage
        server.should_exit = server.force_exit = True
        thread.join()


@pytest.fixture
def sign_in(stage, browser):
    """Chromium logs each refusal as an error, so these pages fail a test only by an error in a script."""
    contexts, errors = [], []

    def signed_in(token, url=stage.url, **settings):
        contexts.append(browser.new_context(**PHONE, **settings))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.goto(f"{url}/upload")
        page.get_by_label("Token").fill(token)
        page.get_by_role("button", name="Sign in").click()
        page.get_by_role("button", name="Sign out").wait_for()
        return page

    yield signed_in
    for context in contexts:
        context.close()
    assert errors == []


def send(page, name):
    page.get_by_label("File", exact=True).set_input_files(
        {"name": name, "mimeType": "text/plain", "buffer": f"# {name}".encode()}
    )
    page.get_by_role("button", name="Submit for").click()


def refresh(page):
    with page.expect_response(page.url):
        page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")


def check_next(stage, report):
    with stage.workspace.db.writing() as sql:
        checker.conclude(sql, submissions.queue(sql)[0], report, stage.contest)


def play(stage, skills, **how):
    for version, skill in skills.items():
        stage.generator.skills[version.id], stage.generator.crashes[version.id] = skill, 0
    stage.generator.tournament(list(skills), **how)


def test_an_upload_that_ends_after_the_deadline_gets_a_lasting_answer(stage, sign_in):
    stage.passes(stage.ann, "apple", at=datetime(2020, 1, 1))
    page, held = sign_in(stage.tokens[0], timezone_id="Asia/Tokyo"), []
    page.route("**/upload?*filename=*", lambda route: held.append(route))
    send(page, "<b>late.py")
    stage.contest.deadline = datetime(2021, 6, 30, 16, tzinfo=UTC)
    refresh(page)
    expect(page.get_by_role("heading", name="Submissions are closed")).to_be_visible()
    expect(page.get_by_role("alert")).to_contain_text("Sending · <b>late.py")
    expect(page.locator("#answer")).to_be_hidden()
    held[0].continue_()
    for _ in range(2):
        expect(page.locator("#answer")).to_be_visible()
        answer = page.inner_text("#answer")
        assert "It arrived after the deadline, and apple@1 is still your entry" in answer
        assert "<b>late.py" in answer and "The deadline was 1 Jul 2021, 01:00" in answer
        page.goto(f"{stage.url}/upload")
    erasure.forget(stage.workspace, stage.ann)  # which the record of a late upload must not prevent


def test_a_refusal_outlasts_a_refresh_a_reload_and_a_revoked_token(stage, sign_in):
    stage.passes(stage.ann, "apple")
    page = sign_in(stage.tokens[0])
    send(page, "expert.py")
    for act in (refresh, lambda page: page.reload(), refresh):
        expect(page.get_by_role("alert")).to_contain_text("belongs to a house bot")
        expect(page.locator("#answer")).to_be_hidden()
        act(page)
    page.route(
        "**/upload?*filename=*",
        lambda route: (tokens.revoke_token(stage.workspace, "Ann"), route.continue_()),
    )
    send(page, "pear.py")
    expect(page.get_by_text("your token was replaced or revoked")).to_be_visible()
    refresh(page)
    expect(page.locator("#upload-status")).to_contain_text("Not accepted · pear.py")
    expect(page.locator("#upload-status")).to_be_visible()


def test_each_member_of_a_team_sees_their_own_answer_and_who_sent_what(stage, sign_in):
    stage.passes(stage.ann, "solo")
    team = tokens.holder(stage.workspace, tokens.issue_token(stage.workspace, "Reds"))
    for member in (stage.ann, stage.bo):
        stage.change(member, team_id=team.id)
    hers, his = map(sign_in, stage.tokens)
    expect(hers.locator("#joined")).to_contain_text("no longer plays: solo@1")
    expect(his.locator("#joined")).to_have_count(0)
    for page, name in [(hers, "crashes.py"), (his, "good.py")]:
        send(page, name)
        expect(page.locator("#answer")).to_contain_text("being built")
    check_next(stage, CheckReport(False, "It crashed."))
    check_next(stage, CheckReport(True, "It works."))
    expect(his.locator("#answer h2")).to_have_text("good@1 is your team’s entry")
    expect(hers.locator("#answer")).to_contain_text("good@1 is still your team’s entry, sent by Bo")
    assert "It crashed." in hers.inner_text("#answer") and "ANN, FOR THE TEAM REDS" in hers.inner_text(".who")
    hers.get_by_role("link", name="Versions").click()
    expect(hers.locator("#versions")).to_contain_text("from good.py · sent by Bo for Reds")
    expect(hers.locator("#reports")).to_contain_text("from crashes.py · sent by Ann for Reds")
    erasure.forget(stage.workspace, stage.bo)
    assert not any(word in hers.reload().text() for word in ("good.py", "by Bo"))


def test_versions_have_ranks_and_ratings_that_keep_to_a_freeze(stage, sign_in):
    strong, weak = (stage.passes(stage.ann, "apple", source) for source in ("# 1", "# 2"))
    rival = stage.passes(stage.bo, "berry")
    play(stage, {strong: 20, rival: 0, weak: -20}, games=20)
    stage.contest.freeze = datetime.now(UTC) + timedelta(days=1)
    page = sign_in(stage.tokens[0])
    expect(page.locator("#freeze")).to_contain_text("will freeze")
    page.get_by_role("link", name="Versions").click()
    rating = f"rated {leaderboard.read(stage.workspace, 'battle').rows[1].placing.mu:.2f}"
    expect(page.locator("#standing")).to_contain_text(f"Rank 2 of 2, {rating}")
    expect(page.locator(".standing")).to_contain_text([f"Rank 2 of 2, {rating}", "Would rank 1 of 2"])

    stage.contest.freeze = datetime.now(UTC)
    play(stage, {weak: 20, rival: -20, stage.passes(stage.ann, "apple", "# 3"): 0}, games=60)
    refresh(page)
    expect(page.locator("#frozen")).to_contain_text("Uploads still count")
    expect(page.locator(".standing")).to_contain_text(
        ["hidden by the freeze", f"Rank 2 of 2, {rating}", "Would"]
    )


def test_games_lists_what_can_be_opened_and_a_replay_leads_back_to_the_filter(stage, sign_in, monkeypatch):
    pair = {stage.passes(stage.ann, "apple"): 0, stage.passes(stage.bo, "berry"): 0}
    play(stage, pair, games=20)
    play(stage, pair, games=400, most_series=3)
    load, log = games.load, f'File "{stage.workspace.cache}/bot-1f-2e/./apple.py", line 4'

    def with_a_crash_log(sql, number):
        saved = load(sql, number)
        return replace(saved, record=replace(saved.record, logs=[LogEntry(seat, 1, log) for seat in (0, 1)]))

    monkeypatch.setattr(games, "load", with_a_crash_log)
    page = sign_in(stage.tokens[0])
    page.get_by_role("link", name="All my games").click()
    expect(page.get_by_role("link", name="Replay")).to_have_count(20)
    assert page.locator(".rows li").count() == 20 and page.locator("#unfinished").count() == 1
    page.get_by_label("Result").select_option("Losses")
    page.get_by_role("button", name="Show").click()
    page.wait_for_url("**only=losses*")
    page.get_by_role("link", name="Replay").first.click()
    expect(page.locator("main")).to_contain_text('File "apple.py", line 4')
    page.get_by_role("link", name="My games").click()
    expect(page.get_by_label("Result")).to_have_value("losses")


def test_a_challenge_that_is_sent_twice_is_queued_once_and_shows_its_place(stage, sign_in):
    stage.passes(stage.ann, "apple")
    ahead = challenges.ask(
        stage.workspace, stage.contest, stage.bo, stage.passes(stage.bo, "berry").id, "greedy"
    )
    page = sign_in(stage.tokens[0])
    page.get_by_role("link", name="Challenges").click()
    page.wait_for_url("**/me/challenges*")
    page.eval_on_selector(  # the first tap, whose answer the browser drops when the second comes
        "form.inline",
        "form => fetch(form.action, {method: 'POST', body: new URLSearchParams(new FormData(form))})",
    )
    page.get_by_role("button", name="Challenge").click()
    expect(page.locator("#match h2")).to_have_text("It is number 2 in the queue")
    with stage.workspace.db.writing() as sql:
        stored_challenges.settle(sql, ahead, [])
        assert len(stored_challenges.queue(sql)) == 1
    expect(page.locator("#match h2")).to_have_text("It is being played")


@contextmanager
def documented_nginx(folder, upstream):
    """Run the settings that docs/contest.md shows, on loopback, and yield the contest's address."""
    nginx = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin") or lacking("nginx")
    folder.mkdir()
    certify = (
        "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout privkey.pem -out fullchain.pem"
    )
    subprocess.run(certify.split(), cwd=folder, check=True, capture_output=True)
    with app.listen("127.0.0.1", 0) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    server = shown_in("contest.md", "nginx").replace("listen 443", f"listen {address}")
    server = server.replace("/etc/ssl/arena", str(folder)).replace("http://127.0.0.1:8000", upstream)
    temporary = "".join(
        f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid pid; events {{}}http {{ access_log off; {temporary} {server} }}"
    )
    with subprocess.Popen([nginx, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            eventually((folder / "pid").exists)
            yield f"https://{address}/cup"
        finally:
            process.kill()


def test_the_documented_nginx_serves_a_contest_under_a_path_and_passes_on_early_refusals(
    stage, sign_in, tmp_path
):
    with documented_nginx(tmp_path / "nginx", stage.url) as url:
        page = sign_in(stage.tokens[0], url, ignore_https_errors=True)
        send(page, "apple.py")
        expect(page.locator("#answer")).to_contain_text("being built")
        [cookie] = page.context.cookies()
        assert (cookie["path"], cookie["secure"]) == ("/cup", True)
        with httpx.Client(verify=False, trust_env=False, timeout=60) as client:
            assert client.get(url, follow_redirects=True).status_code == 200
            address = f"{url}/api/v1/submissions?game=battle&filename=a.py"
            assert {client.post(address, content=bytes(8 << 20)).status_code for _ in range(10)} == {401}
