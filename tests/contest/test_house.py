import csv
import shutil
from contextlib import closing

from arena.bots import read_upload
from arena.contest import checker
from arena.contest.ladder import PlacementQueue
from arena.play import lookup
from arena.records.check_report import CheckReport
from arena.store import bots, submissions
from arena.store.contest import hosted_contest
from arena.store.workspace import Workspace
from tests.bots import bot
from tests.conftest import ROOT

OLD = read_upload("greedy.py", bot("pass  # as an earlier release had it").encode())


def test_until_a_contest_begins_an_upgrade_brings_new_house_bots(tmp_path):
    with closing(Workspace(tmp_path)) as workspace:
        with workspace.db.writing() as sql:
            bots.submit(sql, "battle", OLD, house=True)
        assert lookup.store(workspace, "battle", lookup.find(workspace, "battle", "greedy")).number == 2


def test_a_contest_from_the_first_release_keeps_its_house_bots(arena):
    with closing(
        Workspace(shutil.copytree(ROOT / "tests/released/0.1.0", arena.folder / "results"))
    ) as workspace:
        with workspace.db.writing() as sql:
            old = bots.submit(sql, "battle", OLD, house=True)
            checker.conclude(sql, submissions.queue(sql)[0], CheckReport(True, ""), None)
        contest = hosted_contest(workspace)
        placements = PlacementQueue("Placements", workspace, contest, new_pool=None).due_entrants(
            contest.games["battle"], []
        )
        assert {opponent for _, opponent in placements} == {old}
    final = arena.json("final", "--games", 2, "--workers", 1)
    assert [row["version"] for row in final["standings"] if row["name"] == "greedy"] == [old.number]
    arena("marks", "marks")
    [ada] = csv.DictReader((arena.folder / "marks/marks.csv").read_text("utf-8-sig").splitlines())
    assert ada["games_vs_greedy"] == "2"
