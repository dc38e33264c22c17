"""The cookie, and a contest of release 0.1.0 that gains it."""

import hashlib
import shutil
from contextlib import closing, nullcontext
from datetime import timedelta

import httpx
import pytest
from alembic import command
from alembic.config import Config
from anyio.from_thread import start_blocking_portal
from sqlalchemy import MetaData, create_engine, insert, select, update

from arena.contest import checker
from arena.people import competitors, entries, tokens
from arena.records.check_report import CheckReport
from arena.server import app
from arena.store import contest_queries, submissions
from arena.store import people as stored
from arena.store.contest import hosted_contest
from arena.store.database import MIGRATIONS, parse_url
from arena.store.tables import now
from arena.store.workspace import Workspace
from tests.conftest import ROOT
from tests.postgres import empty_database
from tests.staged import StagedContest

OWN = {"sec-fetch-site": "same-origin"}


def browser(workspace, contest, token=None):
    served = httpx.ASGITransport(app.application(workspace, contest, []))

    async def answer(request):
        response = await served.handle_async_request(request)
        return httpx.Response(response.status_code, headers=response.headers, content=await response.aread())

    def ask(request):
        with start_blocking_portal() as portal:
            return portal.call(answer, request)

    transport = httpx.MockTransport(ask)
    client = httpx.Client(transport=transport, base_url="http://contest.test", follow_redirects=True)
    if token:
        client.post("/sign-in", data={"token": token}, headers=OWN).raise_for_status()
    return client


@pytest.fixture
def stage(tmp_path):
    with closing(Workspace(tmp_path)) as workspace:
        stage = StagedContest(workspace)
        stage.browser = browser(workspace, stage.contest, stage.tokens[0])
        yield stage


def is_signed_in(client):
    return {200: True, 401: False}[client.get("/me/versions").status_code]


def test_the_cookie_is_not_the_token_and_opens_no_api(stage):
    answer = stage.browser.post(
        "/sign-in",
        data={"token": f" {stage.tokens[0]}\r\n", "back": "//elsewhere.test/"},
        headers={"origin": "https://contest.test"},
        follow_redirects=False,
    )
    cookie = answer.headers["set-cookie"]
    assert all(word in cookie for word in ("HttpOnly", "SameSite=lax", "Secure", "Max-Age=15552000"))
    assert stage.tokens[0].removeprefix("arena_") not in cookie and answer.headers["location"] == "upload"
    client = browser(stage.workspace, stage.contest, stage.tokens[0])
    assert is_signed_in(client) and client.get("/api/v1/submissions").status_code == 401
    [key] = client.cookies.values()
    assert key.encode() not in b"".join(
        file.read_bytes() for file in stage.workspace.folder.glob("arena.db*")
    )


@pytest.mark.parametrize("end", ["signing out", "a new token", "revoking", "time", "other browsers"])
def test_what_ends_a_sign_in(stage, end, monkeypatch):
    cookies = dict(stage.browser.cookies)
    assert is_signed_in(stage.browser)
    if end == "signing out":
        stage.browser.post("/sign-out", headers=OWN)
        assert not stage.browser.cookies
        stage.browser.cookies.update(cookies)
    elif end == "time":
        monkeypatch.setattr(stored, "now", lambda: now() + tokens.SIGN_IN_LASTS + timedelta(seconds=1))
    elif end == "other browsers":
        for _ in range(tokens.MOST_BROWSERS):
            tokens.sign_in(stage.workspace, stage.tokens[0])
    else:
        (tokens.revoke_token if end == "revoking" else tokens.issue_token)(stage.workspace, "Ann")
    assert not is_signed_in(stage.browser)


def test_a_member_signs_in_as_their_team(stage):
    stage.change(stage.ann, team_id=stage.bo.id)
    form = {"version": stage.passes(stage.bo, "berry").id}
    assert "berry@1" in stage.browser.post("/me/versions", data=form, headers=OWN).text
    stage.change(stage.ann, disqualified=True)
    assert stage.browser.post("/me/versions", data=form, headers=OWN).status_code == 403
    assert stage.in_play() == ["berry@1"]
    page = " ".join(stage.browser.get("/upload?game=dinos").text.split())
    assert "entry. You are disqualified" in page and 'id="upload"' not in page


@pytest.mark.parametrize(
    "headers",
    [
        {},
        {"origin": "null"},
        {"origin": "http://contest.test:8001"},
        {"origin": "http://contest.test.elsewhere.test"},
        {"sec-fetch-site": "same-site", "origin": "http://contest.test"},
        {"sec-fetch-site": "cross-site"},
    ],
)
def test_no_other_site_can_post(stage, headers):
    form = {"version": stage.passes(stage.ann, "apple").id, "rival": "greedy", "token": stage.tokens[1]}
    for path in (
        "/upload?game=battle&filename=a.py",
        "/me/versions",
        "/me/challenges",
        "/sign-in",
        "/sign-out",
    ):
        assert stage.browser.post(path, data=form, headers=headers).status_code == 403, path
    assert "apple@1" in stage.browser.get("/me/versions").text
    assert stage.browser.post("/me/challenges", data=form, headers=OWN).status_code == 200


def test_bad_requests_get_a_page_and_programs_get_json(stage):
    for status, path in [
        (404, "/no/such/page"),
        (404, "/upload?game=chess"),
        (404, "/starters/battle/cobol.zip"),
        (404, "/me/games?against=%00%3Cb%3E"),
        (404, f"/me/games/{10**30}"),
        (404, f"/me/challenges/{10**30}/1"),
        (422, "/me/games?only=wins"),
    ]:
        answer = stage.browser.get(path)
        assert (answer.status_code, answer.headers["content-type"][:9]) == (status, "text/html"), path
        assert "<b>" not in answer.text
    assert 'href="../../assets/site.css"' in stage.browser.get("/no/such/page").text
    for status, form in [(404, {"version": "²"}), (404, {}), (413, {"version": "1" * 5000})]:
        assert stage.browser.post("/me/versions", data=form, headers=OWN).status_code == status
    for path in ("/api/v1/nothing", "/leaderboards/9.json"):
        assert "no such page" in stage.browser.get(path).json()["detail"]


def copy_to_postgres(file, url):
    """In the tables of release 0.1.0."""
    source, target, tables = create_engine(f"sqlite:///{file}"), create_engine(parse_url(url)), MetaData()
    with source.connect() as old, target.begin() as new:
        config = Config(attributes={"connection": new})
        config.set_main_option("script_location", str(MIGRATIONS))
        command.upgrade(config, old.exec_driver_sql("SELECT version_num FROM alembic_version").scalar())
        tables.reflect(old)
        for table in tables.sorted_tables:
            rows = [row._asdict() for row in old.execute(select(table))]
            if rows and table.name != "alembic_version":
                new.execute(insert(table), rows)
                if "id" in table.c:
                    new.exec_driver_sql(f"SELECT setval('{table.name}_id_seq', max(id)) FROM {table.name}")
    source.dispose()
    target.dispose()


@pytest.mark.parametrize("database", [nullcontext, empty_database], ids=["sqlite", "postgres"])
def test_a_contest_of_the_first_release_carries_on(tmp_path, database):
    folder, token = shutil.copytree(ROOT / "tests/released/0.1.0", tmp_path / "results"), "arena_" + "0" * 64
    engine, tables = create_engine(f"sqlite:///{folder}/arena.db"), MetaData()
    with engine.begin() as sql:  # a token that we know, stored as that release did
        tables.reflect(sql)
        sql.execute(
            update(tables.tables["competitors"]).values(token_hash=hashlib.sha256(token.encode()).hexdigest())
        )
    engine.dispose()
    with database() as url:
        if url:
            copy_to_postgres(folder / "arena.db", url)
        with closing(Workspace(folder, url)) as workspace:
            contest = hosted_contest(workspace)
            assert (contest.freeze, contest.challenges_per_hour) == (None, 10)
            client = browser(workspace, contest, token)
            assert "It is being built" in client.get("/upload").text
            with workspace.db.writing() as sql:
                checker.conclude(sql, submissions.queue(sql)[0], CheckReport(True, "It works."), contest)
                [version] = entries.own_versions(sql, competitors.named(sql, "Ada").id)
            listed = client.get("/api/v1/submissions", headers={"authorization": f"Bearer {token}"}).json()
            assert [(one["name"], one["playing"]) for one in listed["submissions"]] == [("ada", True)]
            form = {"version": version.id, "rival": "random"}
            assert "Entered" in client.post("/me/versions", data=form, headers=OWN).text
            assert "ada@1 vs. random" in client.post("/me/challenges", data=form, headers=OWN).text
            assert "no such games" in client.get("/me/games").text
            with workspace.db.writing() as sql:
                assert version.digest not in contest_queries.unused_digests(sql)
                stored.delete_competitor(sql, competitors.named(sql, "Ada").id)
            assert not is_signed_in(client)
