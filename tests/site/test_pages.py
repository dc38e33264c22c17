"""What the site holds, read as files."""

import csv
import json
from collections import Counter
from html import unescape
from types import SimpleNamespace

import pytest
from sqlalchemy import text

from arena.errors import ArenaError
from arena.games import find_game, game_names
from arena.reports import leaderboard, standings
from arena.reports.leaderboard import RatedBot
from arena.site import field, header, leaderboard_page, pages, publish
from arena.site.charts import GRID_BOTS
from arena.site.field import ranking_beside
from arena.site.tournament import MOST_PAIRINGS
from arena.stats.ranking import Placing
from arena.stats.score import Score
from arena.store import bots, games, ratings, site_queries
from arena.store.contest import Contest, save_contest
from arena.store.workspace import Workspace
from tests.generated import DETAIL, LOG, NOTE, SOURCE, Generator
from tests.published import Page, crawl, replays_on


@pytest.fixture(scope="module")
def texts(sample):
    return crawl(sample.site)


def quick(workspace):
    return Generator(workspace, options={"hq": 1}, quick=True)


def test_every_kind_of_page_is_reached_and_no_link_is_dead(texts):
    kinds = {path.partition("/")[0] for path in texts}
    assert kinds == {
        "index.html",
        "leaderboards",
        "bots",
        "pairings",
        "tournaments",
        "replays",
        "docs",
        "rules",
        "play",
        "assets",
    }
    assert {f"rules/{name}.html" for name in game_names()} <= set(texts)


def test_nothing_private_is_published(sample):
    everything = b"".join(file.read_bytes() for file in sample.site.rglob("*") if file.is_file())
    for private in (SOURCE, LOG, DETAIL, NOTE, sample.running.secret.hex(), str(sample.workspace.folder)):
        assert private.encode() not in everything
    assert sample.running.commitment.encode() in everything
    assert sample.swiss.secret.hex().encode() in everything


def test_no_replay_is_of_a_running_tournament(sample):
    ids = [int(file.stem) for file in (sample.site / "replays").iterdir()]
    assert len(ids) > 10 and max(ids) < sample.running.first_game


def test_a_replay_is_of_the_win_that_its_link_promises(sample):
    links = {link for page in sample.site.glob("[pbtl]*/*.html") for link in replays_on(page).items()}
    assert len(links) > 10
    with sample.workspace.db.reading() as sql:
        for game_id, words in links:
            saved = games.load(sql, game_id)
            winner, loser = saved.names[:: -1 if saved.record.winner else 1]
            assert unescape(words).endswith(f"{winner} beats {loser}")
            assert f"game {game_id} · {saved.result()}" in Page(sample.site / f"replays/{game_id}.html").text


def test_practice_and_unsandboxed_results_are_marked(sample, texts):
    board = sample.practice.board_id
    for path, page in texts.items():
        if path.startswith(("leaderboards/", "bots/", "pairings/")):
            own = f"{board}-", f"{board}.", f"t{sample.practice.id}-"
            on_that_board = path.split("/")[1].startswith(own)
            assert ("No sandbox." in page) == on_that_board, path
    assert "Practice." in texts[f"tournaments/{sample.practice.id}.html"]
    assert "Practice." not in texts[f"tournaments/{sample.swiss.id}.html"]


def test_each_format_is_drawn_its_own_way(sample, texts):
    ways = {"Round 3": sample.swiss, "Semi-finals": sample.knockout, "Crosstable": sample.round_robin}
    for way, tournament in (ways | {"Sealed until": sample.running}).items():
        showing = [path for path, page in texts.items() if path.startswith("tournaments/") and way in page]
        also = [f"tournaments/{sample.practice.id}.html"] if way == "Crosstable" else []
        assert sorted(showing) == [*also, f"tournaments/{tournament.id}.html"]


def test_the_downloads_hold_the_leaderboard(sample):
    page = leaderboard_page(sample.workspace, sample.swiss.board_id)
    with sample.workspace.db.reading() as sql:
        expected = leaderboard.load(sql, "battle", sample.swiss.board_id).as_json()
    assert json.loads(page.with_suffix(".json").read_text()) == json.loads(json.dumps(expected))
    rows = list(csv.DictReader(page.with_suffix(".csv").read_text("utf-8-sig").splitlines()))
    assert [int(row["wins"]) for row in rows] == [bot["wins"] for bot in expected["bots"]]
    assert rows[0]["name"] == f"'{sample.hostile}"
    released = "name version mu sigma games wins draws losses rank rank_range interval group beats_next"
    released += " close_to_next forfeits language"
    added = [f"without_luck_{name}" for name in ("mu", "sigma", "rank", "low", "high")]
    assert list(rows[0]) == released.split() + added + ["best_rank", "worst_rank", "low", "high"]
    ends = [float(rows[0][name]) for name in ("best_rank", "worst_rank", "low", "high")]
    assert ends == expected["bots"][0]["rank_range"] + expected["bots"][0]["interval"]
    best = expected["bots"][0]["without_luck"]
    assert [float(rows[0][name]) for name in added] == [
        best["mu"],
        best["sigma"],
        best["rank"],
        *best["interval"],
    ]
    assert [rows[-1][name] for name in added] == [""] * 5  # unrated


def test_scores_are_from_the_right_side_and_seat(workspace):
    generator = quick(workspace)
    weak, strong = generator.bot("weak", crashes=1), generator.bot("strong")
    generator.tournament([weak, strong], games=7)  # the first has seat 0 four times
    publish(workspace)
    texts = crawl(workspace.site)
    assert "Seat 0 0%0–0–4 Seat 1 0%0–0–3" in texts["bots/1-1.html"]
    assert "It stopped running (crash)7" in texts["bots/1-1.html"]
    assert "Seat 0 100%3–0–0 Seat 1 100%4–0–0" in texts["pairings/1-1-2.html"]
    assert "interval for strong: 65% to 100%" in texts["pairings/1-1-2.html"]
    assert "A forfeit · the loser stopped running" in texts["pairings/1-1-2.html"]


def test_an_empty_arena_invites_a_first_tournament(tmp_path):
    publish(Workspace(tmp_path, create=False))
    index = crawl(tmp_path / "site")["index.html"]
    for name in game_names():
        assert find_game(name).title in index and f"arena tournament --game {name}" in index


def test_a_lone_bot_waits(workspace):
    quick(workspace).bot("alone")
    publish(workspace)
    assert "1 bot waiting" in crawl(workspace.site)["index.html"]


@pytest.mark.parametrize("retiring", [1, 2])
def test_retired_bots_leave_no_dead_links(workspace, retiring):
    generator = quick(workspace)
    entered = generator.bots(2)
    generator.tournament(entered, games=10)
    with workspace.db.writing() as sql:
        for version in entered[:retiring]:
            bots.set_retired(sql, version.bot_id, True)
    publish(workspace)
    texts = crawl(workspace.site)
    assert sum(path.startswith("bots/") for path in texts) == 2 - retiring
    assert entered[0].name in texts["tournaments/1.html"]


def test_a_first_tournament_that_has_only_begun(workspace):
    generator = quick(workspace)
    generator.tournament(generator.bots(3), most_series=0)
    publish(workspace)
    assert crawl(workspace.site)["leaderboards/1.html"].count("Unrated") == 3


def test_groups_that_never_met_are_told_apart(workspace):
    generator = quick(workspace)
    entered = generator.bots(4)
    generator.tournament(entered[:2], games=10)
    generator.tournament(entered[2:], games=10)
    publish(workspace)
    page = crawl(workspace.site)["leaderboards/1.html"]
    assert page.count("Group 2") == 2 and "No games connect the groups" in page


def test_200_bots(workspace):
    generator = quick(workspace)
    entered = generator.bots(200)
    generator.tournament(entered, format="knockout", games=1)
    generator.tournament(entered[:40], games=1)
    publish(workspace)
    texts = crawl(workspace.site)
    assert all(version.name in texts["leaderboards/1.html"] for version in entered)
    assert "the same for 200 bots" in texts["leaderboards/1.html"]
    assert "Round 4" in texts["tournaments/1.html"] and "Last 16" in texts["tournaments/1.html"]
    with workspace.db.reading() as sql:
        played = {frozenset(tally.pair) for tally in leaderboard.load(sql, "battle").tallies}
    pairings = sum(path.startswith("pairings/1-") for path in texts)
    assert sum(path.startswith("pairings/t") for path in texts) == 2 * MOST_PAIRINGS
    assert 100 <= pairings <= GRID_BOTS**2 / 2 + 200 * field.RIVALS < len(played)
    assert sum(path.startswith("replays/") for path in texts) <= 2 * pairings + 2 * MOST_PAIRINGS


def test_the_site_does_not_grow_with_its_tournaments(workspace, monkeypatch):
    monkeypatch.setattr(pages, "CHART_POINTS", 8)
    generator = quick(workspace)
    entered = generator.bots(2, spread=0)
    final = generator.tournament(entered, games=40)
    sizes = []
    for _ in range(2):
        for _ in range(30):
            last = generator.tournament(entered, games=2)
        publish(workspace)
        sizes.append(len(list((workspace.site / "tournaments").iterdir())))
        assert len(list((workspace.site / "replays").iterdir())) <= 2 * pages.NEWEST_TOURNAMENTS + 4
    assert sizes == [pages.NEWEST_TOURNAMENTS + 1] * 2
    texts = crawl(workspace.site)
    assert f"tournaments/{final.id}.html" in texts and texts["bots/1-1.html"].count(", version 1:") == 8
    with workspace.db.reading() as sql:
        history = site_queries.rating_histories(sql, 1, 8)[1]
        assert all(point.mu == ratings.stored(sql, point.tournament_id)[1][0] for point in history)
    assert [point.tournament_id for point in history] == list(range(5, last.id + 1, 8))


def test_a_game_that_is_no_longer_installed_spoils_no_other(workspace):
    for sandboxed in (True, False):
        generator = Generator(workspace, options={"hq": 1}, sandboxed=sandboxed)
        generator.tournament(generator.bots(2), games=2)
    with workspace.db.writing() as sql:
        sql.execute(text("UPDATE boards SET conditions = json_set(conditions, '$.version', 99) WHERE id = 2"))
    publish(workspace)
    texts = crawl(workspace.site)
    assert "not installed" in texts["index.html"]
    assert [path for path in texts if path.startswith("leaderboards/")] == ["leaderboards/1.html"]


def test_a_title_without_a_contest_offers_no_way_to_submit(workspace):
    (workspace.folder / "contest.json").write_text('{"title": "<i>Spring</i> Cup", "more": 1}', "utf-8-sig")
    publish(workspace)
    texts = crawl(workspace.site)
    assert all("<i>Spring</i> Cup" in texts[path] for path in ("index.html", "rules/battle.html"))
    assert "submit.html" not in texts
    (workspace.folder / "contest.json").write_text("{}")
    with pytest.raises(ArenaError, match=r"contest\.json is damaged .* must be like"):
        publish(workspace)


def test_the_standard_rules_come_before_a_variant_that_was_played_later(workspace):
    for options, sandboxed in (({}, True), ({}, False), ({"hq": 1}, True)):
        generator = Generator(workspace, options=options, sandboxed=sandboxed, quick=True)
        generator.tournament(generator.bots(2), games=1)

    def offered():
        publish(workspace)
        addresses = Page(workspace.site / "index.html").addresses
        return list(dict.fromkeys(address for address in addresses if address.startswith("leaderboards/")))

    assert offered() == [f"leaderboards/{board}.html" for board in (1, 2, 3)]
    assert header.read_header(workspace, None).menu == [("Battle Dice", "leaderboards/1.html")]
    save_contest(
        workspace, cup := Contest("Cup", {"battle": generator.conditions}, None)
    )  # whose own rules lead
    assert offered() == [f"leaderboards/{board}.html" for board in (3, 1, 2)]
    assert header.read_header(workspace, cup).menu == [("Battle Dice", "leaderboards/3.html")]


def test_a_ladder_is_won_by_a_bot_that_played(workspace):
    generator = quick(workspace)
    entered = [generator.bot("idle", 30), *(generator.bot(name) for name in ("bob", "cy", "di"))]
    generator.tournament(entered, games=40)
    ladder = generator.tournament(entered, format="ladder", games=20, budget=20)
    first, *rest = standings.read(workspace, ladder.id, None).rows
    assert (first["name"], first["place"], first["wins"] + first["losses"]) == ("idle", 1, 0)
    winner = next(row["name"] for row in rest if row["wins"] + row["losses"])
    publish(workspace)
    texts = crawl(workspace.site)
    page = texts[f"tournaments/{ladder.id}.html"]
    assert f"Winner{winner}" in page and "idle v1 Did not play" in page and "idle stood higher" in page
    assert f"Ladder · 4 bots · 20 games Best of those that played: {winner}" in texts["index.html"]


def test_a_pairing_and_the_leaderboard_tell_one_story_or_why_not(workspace):
    """Rock, paper, scissors: each pairing is settled, and the ranking cannot be."""
    generator = quick(workspace)
    entered = [generator.bot(name) for name in ("rock", "scissors", "paper")]
    for winner, loser in zip(entered, entered[1:] + entered[:1], strict=True):
        generator.crashes |= {winner.id: 0, loser.id: 1}
        generator.tournament([winner, loser], games=10)
    publish(workspace)
    texts = crawl(workspace.site)
    board = texts["leaderboards/1.html"]
    assert "cannot yet tell" in board and "against the whole field" in board
    assert board.count("has the better of") == 2
    for pair in ("1-2", "2-3", "1-3"):
        page = texts[f"pairings/1-{pair}.html"]
        assert "by more than luck explains. Yet the leaderboard cannot tell them apart, as" in page


@pytest.mark.parametrize(
    ("close", "score", "words"),
    [
        (True, Score(5, 0, 5), "cannot yet tell them apart either"),
        (True, Score(1, 0, 19), "Yet the leaderboard cannot tell them apart"),
        (False, Score(19, 0, 1), "agrees, and puts ada clearly above bob"),
        (False, Score(5, 0, 5), "ada clearly above bob, as it also counts their games against every other"),
        (False, Score(1, 0, 19), "ada clearly above bob, as it does better against the other bots"),
    ],
)
def test_each_way_that_a_pairing_may_stand_to_the_ranking(close, score, words):
    high = RatedBot(SimpleNamespace(name="ada"), Placing(0, rank=1, close_to_next=close), Counter())
    low = RatedBot(SimpleNamespace(name="bob"), Placing(1, rank=2), Counter())
    assert words in ranking_beside(high, low, score)


def test_every_guide_says_how_to_get_the_arena(texts):
    guides = [page for path, page in texts.items() if path.startswith("docs/")]
    assert len(guides) > 3 and all("Get the arena" in page and "pip install ." in page for page in guides)


def test_only_a_board_with_luck_has_the_switch(sample, texts):
    assert "Without luck" in texts[f"leaderboards/{sample.swiss.board_id}.html"]
    assert "Without luck" not in texts[f"leaderboards/{sample.practice.board_id}.html"]
