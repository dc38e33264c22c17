"""Luck, remarks and reviews, through the real commands."""

import json
import shlex
import shutil
from collections import Counter
from contextlib import closing

import pytest
from msgspec.structs import replace
from pytest import approx

from arena.analysis.judge import THOROUGH, EffortBudget
from arena.bots import read_bot
from arena.errors import ArenaError
from arena.play import lookup
from arena.play.observations import Forfeits
from arena.play.review import Findings, Mistake, _practice_games, _source, _stored_games
from arena.records.record import Decision, GameRecord, SeatedBot, Series, SeriesRecord
from arena.stats.score import Score
from arena.store import bots, practice
from arena.store.workspace import Workspace
from tests.bots import bot
from tests.conftest import ROOT, Arena
from tests.generated import Generator
from tests.replays import short
from tests.simulated import CONDITIONS, NEW, OLD

SHORT = ("--game", "battle", "--rule", "hq=3")
TALKER = """
from arena.sdk import run

def decide(turn):
    turn.note(f"<b>one of {len(turn.legal)}</b>")
    turn.metric("choices", len(turn.legal))
    turn.metric("broken", float("nan"))
    turn.mark("tank", "here")
    print("x" * 2000)
    return turn.legal[-1]

run(decide)
"""


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    """A tournament with luck, and a match with a saved game."""
    arena = Arena(tmp_path_factory.mktemp("played"))
    arena.write("talker.py", TALKER)
    arena.tournament = arena.json("tournament", *SHORT, "talker.py", "random", "--games", 30, "--seed", 1)
    words = ["talker.py", "random", *SHORT, "--games", 4, "--seed", 1, "--save", "game.json", "--log-kb", 64]
    arena.match = arena.json("match", *words)
    return arena


def test_a_games_luck_and_errors_account_for_its_result(played):
    assert all(0 < abs(game["luck"]) < 3 for game in played.match["games"])
    review = played.json("review", "game.json")
    luck, errors = review["luck"], review["errors"]
    explained = review["start"] + luck[0] - luck[1] - errors[0] + errors[1]
    assert explained + review["unexplained"] == approx(1 - review["winner"])
    assert abs(review["unexplained"]) < 0.2 and review["forfeit"] == 0
    assert all(one["cost"] >= 2 * one["error"] and one["method"] != "estimate" for one in review["mistakes"])
    text, worst = played("review", "game.json").stdout, review["mistakes"][0]
    assert " ".join(text.split()).count(review["why"]) == 1
    assert f"{worst['turn']:>5}  {review['seats'][worst['seat']]} played" in text
    assert "It noted: <b>one of" in played("review", "game.json", "--all").stdout


def test_remarks_are_summed_stored_and_kept_from_others(played):
    [(name, choices)] = played.match["metrics"]["talker"].items()
    assert (name, choices["min"]) == ("choices", 1) and choices["mean"] < choices["max"] <= 32
    for game in ("game.json", 1):
        story = played("replay", game).stdout
        assert "talker > <b>one of" in story and "[tank: here]" in story
        assert ("bytes cut" in story) == (game == 1)  # --log-kb
    assert "one of" not in played("replay", 1, "--seat", 1).stdout
    assert json.loads((played.folder / "game.json").read_text())["format"] == 2
    played("export", "--archive", "all.zip")
    assert "30 games" in played("verify", "all.zip").stdout


@pytest.mark.parametrize("wanted", ["talker", "talker.py"], ids=["stored", "fresh"])
def test_a_bots_review_leads_to_its_worst_move(played, wanted):
    review = played.json("review", wanted, *SHORT, "--games", 6, "--seed", 1)
    kinds, worst = review["kinds"].values(), review["worst"][0]
    for kind in kinds:
        assert kind["error_rate"] == pytest.approx(kind["cost"] * review["games"] / kind["decisions"])
    assert review["games"] == 6 and isinstance(worst["game"], int) == (wanted == "talker")
    assert review["error_rate"] == approx(
        6 * sum(k["cost"] for k in kinds) / sum(k["decisions"] for k in kinds)
    )
    assert worst["cost"] > review["error_rate"] > 0.01 and worst["better"] != worst["played"]
    assert worst["method"] != "estimate" and not review["near_judge"]
    last = played(*shlex.split(worst["command"])[1:]).stdout.splitlines()[-1]
    assert last.split()[0] == str(worst["turn"]) and json.dumps(worst["played"]) in last


def test_a_bot_as_strong_as_the_judge_is_told_so(arena):
    words = ("review", "master", "--game", "battle", "--games", 2, "--seed", 1)
    assert "too near the judge's own strength" in arena(*words).stdout


def test_luck_can_be_left_out_and_worked_out_afterwards(played, arena):
    arena.write("talker.py", TALKER)
    plain = arena.json("tournament", *SHORT, "talker.py", "random", "--games", 30, "--seed", 1, "--no-luck")
    sharp = played.tournament
    assert plain["bots"] == [row | {"without_luck": None} for row in sharp["bots"]]
    assert (plain["standings"], plain["commitment"]) == (sharp["standings"], sharp["commitment"])
    assert all(row["without_luck"]["mu"] != row["mu"] for row in sharp["bots"])
    assert "--analyse" in arena("leaderboard", "--game", "battle").stdout
    assert arena.json("leaderboard", "--game", "battle", "--analyse")["bots"] == sharp["bots"]


def test_master_plays_when_named_and_is_reserved_but_a_users_stored_master_still_plays(arena):
    arena.env["ARENA_LIBRARIES"] = ""
    quick = ("--game", "battle", "--rule", "hq=1", "--games", 2, "--no-luck")
    named = arena.json("tournament", "master", "random", *quick)
    assert {row["name"] for row in named["standings"]} == {"master", "random"} and not named["forfeits"]
    assert "master" not in {row["name"] for row in arena.json("tournament", *quick)["standings"]}
    arena.write("master.py", bot())
    assert "house bot" in arena("tournament", "master.py", "random", *quick, status=1).stderr

    shutil.rmtree(arena.folder / "results")
    assert "house bot" in arena("tournament", "master.py", "random", *quick, status=1).stderr
    with closing(Workspace(arena.folder / "results")) as workspace, workspace.db.writing() as sql:
        bots.submit(sql, "battle", read_bot(arena.folder / "master.py"))  # as earlier releases allowed
    arena("tournament", "master", "random", *quick)
    assert [(b["version"], b["house"]) for b in arena.json("bots")["bots"] if b["name"] == "master"] == [
        (1, False)
    ]


def test_what_is_neither_a_game_nor_a_bot_gets_a_clear_line(arena):
    assert "add --game" in arena("review", "mybot", status=2).stderr
    assert "There is no game 7" in arena("review", 7, status=1).stderr
    assert "chatty forfeits" in arena("review", ROOT / "tests/released/0.1.0/game.json").stdout


@pytest.mark.parametrize(("rate", "near"), [(0.004, True), (0.014, False)])
def test_refuted_suspects_put_only_a_careful_bot_near_the_judge(monkeypatch, rate, near):
    suspect = Decision(turn=1, seat=0, kind="kills", played={}, better={}, cost=0.2)
    findings = Findings("bot", "", Score(1, 0, 0), Counter(kills=100), costs={"kills": 100 * rate})
    findings.suspects = [Mistake(suspect, short("battle"), 1)]
    monkeypatch.setattr("arena.play.review.settled", lambda *_: replace(suspect, cost=0.0, error=0.0))
    findings.settle(EffortBudget(THOROUGH), None)
    assert (findings.worst, findings.near_judge) == ([], near)


def test_a_bot_that_forfeits_before_it_can_err_is_not_near_the_judge():
    findings = Findings("bot", "", Score(losses=10), Counter(placements=110), costs={"placements": 0.01})
    findings.observations.forfeits["bot", "crash"] = Forfeits("", None, games=10)
    findings.settle(EffortBudget(THOROUGH), None)
    assert not findings.near_judge


def practise(workspace, *series):
    """Keep a run whose series are each (the bots, the first bot's seat, the dice, the number of games)."""
    with practice.keeping(workspace, b"secret") as run:
        for seated, seat, key, games in series:
            run.add(Series(0, CONDITIONS, seated, key, games), SeriesRecord([GameRecord(0)] * games), seat)


def ids_of(sides):
    return sorted(side.played.ids[place] for side in sides for place in range(side.played.series.games))


def test_a_review_of_practice_takes_each_game_of_that_very_bot_once(tmp_path):
    workspace, new, old = Workspace(tmp_path), NEW.seated(), OLD.seated()
    namesakes = [SeatedBot("earlier", "new@1"), NEW.set_to({"depth": 1}).seated()]
    single = (new, old), 0, b"a", 1
    practise(workspace, ((new, old), 0, b"a", 3), single, *(((one, old), 0, b"b", 1) for one in namesakes))
    assert ids_of(_practice_games(workspace, "battle", NEW, 200, None)) == ["p1.1", "p1.2", "p1.3"]

    practise(workspace, ((new, new), 0, b"a", 1), ((new, new), 1, b"a", 1))
    assert {side.seat for side in _practice_games(workspace, "battle", NEW, 200, None)} == {0, 1}
    with pytest.raises(ArenaError, match=r"other rules \(standard rules\)"):
        _practice_games(workspace, "battle", NEW, 200, replace(CONDITIONS, options={"hq": 1}))

    practise(workspace, ((SeatedBot("earlier", "new"), old), 0, b"a", 1))
    [side] = _practice_games(workspace, "battle", NEW, 200, None)
    assert _source(side, NEW, practised=True) == "of practice (before its files changed)"


def test_a_review_of_stored_games_keeps_to_one_set_of_rules(tmp_path):
    with closing(Workspace(tmp_path)) as workspace:
        older, newer = (Generator(workspace, options={"hq": hq}) for hq in (1, 2))
        entered = [older.bot("ann"), older.bot("bob")]
        newer.skills, newer.crashes = older.skills, older.crashes
        older.tournament(entered, games=2)
        newer.tournament(entered, games=2)
        ann = lookup.find(workspace, "battle", "ann")
        for asked, expected in ((None, [3, 4]), (older.conditions, [1, 2]), (CONDITIONS, [])):
            assert ids_of(_stored_games(workspace, "battle", ann, 200, asked)) == expected
