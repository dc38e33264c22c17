"""A contest's life: a rush, a kill, a slow build, the deadline and the marks."""

import csv
import io
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime

from tests.bots import bot, eventually, running_in
from tests.served import ServedContest


def built_after(seconds):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("bot.py", bot())
        archive.writestr("bot.toml", f'build = "sleep {seconds}"')
    return packed.getvalue()


def test_thirty_at_once_each_get_their_own_answer_and_count_once(arena):
    database = arena.folder / "results/arena.db"
    unsound = {
        "def broken(:": "SyntaxError",
        bot("while True: pass"): "timeout",
        bot('data = b"x" * (200 << 20); time.sleep(1)'): "memory",
        bot('for _ in range(999): print("x" * 99_999)'): "output",
        bot(f"open({str(database)!r}, 'rb')"): "crash",
        bot("action = {}"): "illegal",
    }
    sources = [*unsound, *(bot(f"pass  # {number}") for number in range(24))]
    limits = "limits = {bank_ms = 1000, memory_mb = 128}"
    with closing(ServedContest(arena, limits)) as contest, ThreadPoolExecutor(30) as threads:
        tokens = [contest.token(f"student {number}") for number in range(30)]
        uploads = list(threads.map(contest.upload, tokens, [f"bot{n}.py" for n in range(30)], sources))
        contest.await_ladder()
        contest.hold_ladder()  # It has played beside the rush, and would take most of the time from now on.
        verdicts = list(map(contest.verdict, tokens, uploads))  # one poller is enough
        assert [one["name"] for one in verdicts] == [f"bot{number}" for number in range(30)]
        assert [one["state"] for one in verdicts] == ["failed"] * 6 + ["passed"] * 24
        for verdict, cause in zip(verdicts, unsound.values(), strict=False):
            assert cause in verdict["report"]
        assert [len(contest.get(token, "submissions").json()["submissions"]) for token in tokens] == [1] * 30
        eventually(lambda: len(contest.rated()) >= 8, seconds=240, pause=0.3)  # play goes on beside the rush
    stored = [row["name"] for row in arena.json("bots")["bots"] if not row["house"]]
    assert sorted(stored) == sorted(f"bot{number}" for number in range(6, 30))
    assert "All holds" in arena("verify").stdout


def test_a_slow_build_holds_up_nobody_and_the_queue_has_a_limit(arena):
    with closing(ServedContest(arena, "queue_length = 2", ladder=False)) as contest:
        ann, bo, cy = map(contest.token, ("ann", "bo", "cy"))
        slow = contest.upload(ann, "ann.zip", built_after(280))
        assert contest.submit(bo, "bo.py", bot())["state"] == "passed"
        assert contest.http.get("/").status_code == 200
        assert contest.get(ann, f"submissions/{slow.json()['id']}").json()["state"] == "queued"

        assert contest.upload(ann, "ann.py", bot()).status_code == 202  # it waits for her first
        refusal = contest.upload(cy, "cy.py", bot())
        assert refusal.status_code == 503 and "queue is full" in refusal.text
    eventually(lambda: not running_in(arena.folder))


def test_a_submission_survives_a_kill_and_the_ladder_rests_and_wakes(arena):
    with closing(ServedContest(arena)) as contest:
        ann = contest.token("ann")
        eventually(lambda: "at rest" in contest.log.read_text(), seconds=240)
        accepted = contest.upload(ann, "ann.zip", built_after(1))
        contest.close()
        assert [row["name"] for row in arena.json("bots")["bots"]] == ["expert", "greedy", "random"]
        contest.start()
        assert contest.verdict(ann, accepted)["version"] == 1
        contest.await_rating("ann@1")
        assert contest.ended_game(ann)
        eventually(
            lambda: contest.get(ann, "games", game="battle", against="random").json()["games"], pause=0.3
        )


def test_after_the_deadline_come_the_final_and_the_marks(arena):
    (arena.folder / "class.csv").write_bytes(
        "Name;E-mail\r\nZoë;z@example.org\r\nBo;\r\n".encode("utf-8-sig")
    )
    tokens = {
        row["name"]: row["token"] for row in csv.DictReader(io.StringIO(arena("roster", "class.csv").stdout))
    }
    good = bot("pass  # the last that works")
    with closing(ServedContest(arena, "deadline = 2999-01-01T00:00:00Z")) as contest:
        for name, source in [("first.py", bot()), ("second.py", good), ("second.py", "pass")]:
            contest.submit(tokens["Zoë"], name, source)
        in_time = datetime.now(UTC)
        assert contest.submit(tokens["Zoë"], "third.py", bot())["playing"]  # until the deadline is moved
        assert "open until 2999" in arena("final", status=1).stderr
        contest.close()
        contest.start(f"deadline = {in_time.isoformat()}")
        assert contest.upload(tokens["Bo"], "late.py", bot()).status_code == 403
        assert "no competitors" in arena("final", "--db", "sqlite:///other.db", status=1).stderr
        final = arena.json("final", "--games", 4)
        assert {row["name"] for row in final["standings"]} == {"second", "random", "greedy", "expert"}
        assert arena.json("standings")["tournament"] == final["tournament"]  # the ladder has begun no more
        home_page = contest.http.get("/").text
        assert "The final" in home_page and "Diceland" not in home_page

    arena("marks", "marks")
    with open(arena.folder / "marks/marks.csv", encoding="utf-8-sig", newline="") as file:
        zoe, bo = csv.DictReader(file)
    assert (zoe["competitor"], zoe["bot"], bo["competitor"], bo["bot"]) == ("Zoë", "second", "Bo", "")
    assert (arena.folder / "marks" / zoe["source"] / "second.py").read_text() == good
    assert zoe["submitted_utc"]
    met = arena.json("history", "second", "--game", "battle", "--against", "expert", "--limit", 9999)["games"]
    points = sum({"win": 1, "draw": 0.5, "loss": 0}[game["result"]] for game in met)
    assert (float(zoe["score_vs_expert"]), int(zoe["games_vs_expert"])) == (
        round(points / len(met), 4),
        len(met),
    )
    assert all(int(zoe[f"games_vs_{name}"]) >= 4 for name in ("random", "greedy", "expert"))
