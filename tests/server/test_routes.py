"""One running contest, as its competitors and strangers see it."""

import gzip
import html
import io
import re
import shutil
import sqlite3
import subprocess
import sys
import time
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from arena.store import bots, tournaments
from arena.store.workspace import Workspace
from tests.bot_files.test_packages import tarred
from tests.bots import bot, eventually
from tests.conftest import Arena
from tests.generated import Generator
from tests.served import ServedContest

BATTLE = ["--game", "battle"]


def talker(words):
    return bot(start=f"print({words!r})")


@pytest.fixture(scope="module")
def contest(tmp_path_factory):
    arena = Arena(tmp_path_factory.mktemp("contest"))
    with closing(ServedContest(arena, "upload_mb = 1\nsubmissions_per_hour = 3", ladder=False)) as contest:
        contest.ann, contest.bo = arena("token", "Ann").stdout.removesuffix("\n"), contest.token("Bo")
        contest.anns = contest.submit(contest.ann, "apple.py", talker("ann's secret"))
        contest.bos = contest.submit(contest.bo, "berry.py", talker("bo's secret"))
        yield contest
        assert "Traceback" not in contest.log.read_text()


def test_from_the_command_to_a_rating_and_back_to_a_debugger(contest, arena):
    arena.env["ARENA_TOKEN"] = token = contest.token("Cy")
    remote = ["--server", contest.url]
    arena.write("cherry/bot.py", talker("cy was here"))
    arena.write("cherry/bot.pyc", "compiled")
    submitted = arena("submit", "cherry", *BATTLE, *remote).stdout
    assert "Left out as build output: bot.pyc" in submitted
    assert "cherry works: 10 games" in submitted and "Stored as cherry@1" in submitted
    contest.await_rating("cherry@1")
    assert "cherry" in contest.http.get("/leaderboards/1.html").text

    game = contest.ended_game(token)
    assert game in [row["id"] for row in arena.json("history", *BATTLE, *remote, "--limit", 5000)["games"]]
    arena("replay", game, *remote, "--save", "g.json")
    assert "cherry | cy was here" in arena("replay", "g.json").stdout
    assert "in the game" not in arena("replay", "g.json", "--debug", "cherry").stdout

    arena.write("cherry/bot.py", bot("1 / 0"))
    assert "ZeroDivisionError" in arena("submit", "cherry", *BATTLE, *remote, status=1).stdout
    listed = arena.json("submissions", *remote)["submissions"]
    assert [(one["state"], one["playing"]) for one in listed] == [("failed", False), ("passed", True)]


def test_every_private_route_refuses_a_missing_wrong_replaced_or_revoked_token(contest):
    replaced, revoked = contest.token("Di"), contest.token("Di")
    assert contest.get(revoked, "submissions").status_code == 200
    contest.arena("token", "di", "--revoke")
    paths = contest.http.get("/openapi.json").json()["paths"]
    routes = {(method, path) for path, methods in paths.items() for method in methods}
    private = routes - {("get", "/healthz"), ("get", "/api/v1/contest")}
    assert len(private) == 5
    for method, path in private:
        for token in (None, "wrong", replaced, revoked):
            headers = {"Authorization": f"Bearer {token}"} if token else {}
            query = {"game": "battle", "filename": "di.py"}
            answer = contest.http.request(method, path.format(id=1), params=query, headers=headers)
            assert answer.status_code == 401, (method, path, token)
    assert contest.http.get("/healthz").status_code == 200


def test_nobody_gets_anothers_submission_game_log_or_name(contest):
    assert contest.get(contest.bo, f"submissions/{contest.anns['id']}").status_code == 404
    assert [one["name"] for one in contest.get(contest.bo, "submissions").json()["submissions"]] == ["berry"]
    assert contest.get(contest.bo, "games", game="battle", bot="apple").status_code == 404
    for name in ("apple", "APPLE", "ann", "expert"):
        assert contest.upload(contest.token(f"Not {name}"), "x.py", bot(), name=name).status_code == 409, name

    contest.ended_game(contest.ann)
    placement = contest.get(contest.ann, "games", game="battle", against="greedy", limit=1000).json()[
        "games"
    ][-1]
    assert contest.get(contest.bo, f"games/{placement['id']}").status_code == 404

    met = contest.arena.json("tournament", *BATTLE, "--rule", "hq=2", "apple", "berry", "--games", 2)
    shared = contest.get(contest.ann, "games", game="battle", against="berry", limit=1000).json()["games"]
    game = next(one["id"] for one in shared if not one["live"])
    hers, his = (contest.get(token, f"games/{game}").text for token in (contest.ann, contest.bo))
    assert met["forfeits"] == [] and "ann's secret" in hers and "bo's secret" in his
    assert "bo's secret" not in hers and "ann's secret" not in his

    with contest.signed_in(contest.ann) as ann, contest.signed_in(contest.bo) as bo:
        berry = re.search(r'value="(@\d+)">berry@1', ann.get("/me/challenges").text)[1]
        apple = re.search(r'value="(\d+)" selected>apple@1', ann.get("/me/challenges").text)[1]
        match = ann.post("/me/challenges", data={"version": apple, "rival": berry}).url.path
        eventually(lambda: "drawn and" in ann.get(match).text, pause=0.3)
        reviewed = set()
        for path in (f"/me/games/{game}", f"/me/games/{game}.json", *(f"{match}/{n}" for n in range(1, 11))):
            seen = html.unescape(ann.get(path).text)
            assert "ann's secret" in seen and "bo's secret" not in seen, path
            reviewed |= set(re.findall(r"move by ([a-z]+)", seen))
        assert reviewed == {"apple"}
        for path in (
            f"/me/games/{placement['id']}",
            f"/me/games/{placement['id']}.json",
            match,
            f"{match}/1",
        ):
            answers = [client.get(path).status_code for client in (ann, bo, contest.http)]
            assert answers == [200, 404, 401], path
        assert bo.get("/me/games", params={"bot": "apple"}).status_code == 404
        for path in ("/me/versions", "/me/challenges"):
            assert bo.post(path, data={"version": apple, "rival": "greedy"}).status_code == 404

        # Wherever his links lead, on his own pages and the site's, there is nothing that she wrote.
        waiting, found = ["/upload"], {"/upload"}
        while waiting:
            page = bo.get(waiting.pop())
            assert "ann's secret" not in html.unescape(page.text), page.url
            links = {page.url.join(html.unescape(link)) for link in re.findall(r'href="([^"#]+)', page.text)}
            paths = {link.raw_path.decode() for link in links if link.host == page.url.host}
            new = {path for path in paths - found if not re.search(r"before=|/me/games/\d\d|/docs/", path)}
            found |= new
            waiting += new
        assert {"/me/versions?game=battle", "/leaderboards/1.html", "/starters/battle/go.zip"} <= found


def test_a_live_tournaments_dice_stay_secret(contest):
    workspace = Workspace(contest.arena.folder / "results")
    generator = Generator(workspace, options={"hq": 1})
    with workspace.db.reading() as sql:
        entered = [bots.find(sql, "battle", name) for name in ("apple", "berry")]
    generator.skills = generator.crashes = {version.id: 0 for version in entered}
    live = generator.tournament(entered, games=4, most_series=1)
    workspace.close()
    assert contest.get(contest.ann, f"games/{live.first_game}").status_code == 409
    with contest.signed_in(contest.ann) as ann:
        assert [ann.get(f"/me/games/{live.first_game}{end}").status_code for end in ("", ".json")] == [
            409,
            409,
        ]
    contest.arena("publish")
    page = contest.http.get(f"/tournaments/{live.id}.html").text
    assert live.commitment in page and live.secret.hex() not in page


def test_a_placement_is_twenty_games(contest):
    contest.ended_game(contest.bo)
    with closing(Workspace(contest.arena.folder / "results")) as workspace, workspace.db.reading() as sql:
        ended = [tournaments.get(sql, number) for number in tournaments.ids(sql, finished=True)]
        assert {tournaments.totals(sql, one.id).games for one in ended if one.lane == "debuts"} == {20}


def test_the_site_is_served_and_nothing_beside_it(contest):
    assert 'href="submit.html"' in contest.http.get("/").text
    assert contest.http.get("/submit.html").headers["location"] == "upload"
    for path in ("/%2e%2e/arena.db", "/..%2farena.db", "/.arena-site", "/%00", "/leaderboards"):
        assert contest.http.get(path).status_code == 404, path
    assert contest.http.get(f"/%2f{contest.arena.folder}/results/arena.db").status_code == 404


def test_tokens_are_stored_hashed(contest):
    with closing(sqlite3.connect(contest.arena.folder / "results/arena.db")) as db:
        stored = repr(db.execute("select * from competitors").fetchall())
    assert "Ann" in stored and contest.ann.removeprefix("arena_") not in stored


def test_what_is_too_large_or_no_bot_is_refused_with_the_reason(contest):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("bot.py", "#" * (2 << 20))
    cases = [
        ("big.py", b"#" * (2 << 20), 413, "limit of 1 MiB"),
        ("streamed.py", iter([b"#" * (1 << 19)] * 4), 413, "limit of 1 MiB"),
        ("swells.zip", packed.getvalue(), 413, "limit of 1 MiB"),
        ("swells.jar", packed.getvalue(), 413, "limit of 1 MiB"),
        ("swells.tgz", gzip.compress(tarred({"bot.py": bytes(2 << 20)})), 413, "limit of 1 MiB"),
        ("empty.py", b"", 422, "is empty"),
        ("notes.txt", b"hello", 422, "no program here"),
        ("broken.zip", b"hello", 422, "cannot be read"),
        ("<b>.py", b"pass", 422, "cannot be a name"),
    ]
    for number, (filename, content, status, words) in enumerate(cases):
        token = contest.token(f"Ed {number // 3}")
        answer = contest.upload(token, filename, content)
        assert (answer.status_code, words in answer.json()["detail"]) == (status, True), answer.text
    assert "It has: battle" in contest.upload(token, "ed.py", b"pass", game="dinos").json()["detail"]
    assert contest.get(token, "submissions").json()["submissions"] == []


def test_the_rate_is_limited_for_each_competitor_and_refusals_count(contest):
    token = contest.token("Flo")
    assert contest.submit(token, "flo.py", b"pass")["state"] == "failed"
    assert [contest.upload(token, name, b"pass").status_code for name in ("a.zip", "expert.py")] == [422, 409]
    refusal = contest.upload(token, "flo.py", b"pass")
    assert refusal.status_code == 429 and "3 times an hour. Try again in 60 minutes" in refusal.text
    assert contest.upload(contest.token("Gus"), "gus.py", b"pass").status_code == 202


def test_deleting_the_cache_harms_nothing_and_lets_no_second_server_in(contest):
    token = contest.token("Hal")
    contest.release_ladder()
    contest.await_ladder()
    accepted = contest.upload(token, "hal.py", bot("time.sleep(0.002)"))
    for _ in range(2):  # under the check and the ladder
        time.sleep(1)
        shutil.rmtree(contest.arena.folder / "results/cache", ignore_errors=True)
    contest.hold_ladder()
    assert contest.upload(token, "hal.zip", b"no zip").status_code == 422
    assert "Another `arena serve`" in contest.arena("serve", "--port", 0, status=1).stderr
    assert contest.verdict(token, accepted)["state"] == "passed"
    contest.await_rating("hal@1")
    assert {row["forfeits"] for row in contest.http.get("/leaderboards/1.json").json()["bots"]} == {0}


def test_a_server_with_no_sandbox_is_refused(contest):
    assert "needs a sandbox" in contest.arena("serve", "--sandbox", "none", status=1).stderr


def test_schemathesis_finds_no_server_error(contest, tmp_path):
    checks = "not_a_server_error,status_code_conformance,response_schema_conformance"
    words = ["run", f"{contest.url}/openapi.json", "--checks", checks, "--seed", "1", "--max-examples", "5"]
    words += [
        "--phases",
        "examples,coverage,fuzzing",
        "--header",
        f"Authorization: Bearer {contest.token('Fuzz')}",
    ]
    command = [Path(sys.executable).with_name("schemathesis"), *words]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=240)
    assert done.returncode == 0 and "Tested: 7" in done.stdout, done.stdout + done.stderr
