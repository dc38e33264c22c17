"""What the site holds, read as files."""

import csv
import json
from html.parser import HTMLParser
from urllib.parse import urlsplit

import pytest
from sqlalchemy import text

from arena.errors import ArenaError
from arena.games import find_game, game_names
from arena.results import leaderboard
from arena.site import field, leaderboard_page, pages, publish
from arena.site.charts import GRID_BOTS
from arena.site.highlights import choose
from arena.store import boards, bots, games, site_queries, tournaments
from arena.store.workspace import Workspace
from tests.generated import DETAIL, LOG, SOURCE, Generator


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.addresses, self.ids, self.text = [], set(), ""
        self.feed(path.read_text())
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attributes):
        self.addresses += [value for name, value in attributes if name in ("href", "src")]
        self.ids |= {value for name, value in attributes if name == "id"}

    def handle_data(self, data):
        self.text += data


def crawl(site):
    """Follows every link from the home page. All must lead somewhere, and every page must be reached."""
    found, waiting, anchors = {}, [site / "index.html"], []
    while waiting:
        if (path := waiting.pop()) in found:
            continue
        found[path] = Page(path)
        for address in map(urlsplit, found[path].addresses):
            if not address.scheme:
                target = (path.parent / address.path).resolve() if address.path else path
                assert target.is_file() and target.is_relative_to(site), f"{path} links to {address.path}"
                waiting += [target] if target.suffix == ".html" else []
                anchors += [(target, address.fragment)] if address.fragment else []
    assert [(path, anchor) for path, anchor in anchors if anchor not in found[path].ids] == []
    assert set(found) == set(site.rglob("*.html"))
    return {str(path.relative_to(site)): page.text for path, page in found.items()}


@pytest.fixture
def workspace(tmp_path):
    workspace = Workspace(tmp_path)
    yield workspace
    workspace.close()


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
    }
    assert {f"rules/{name}.html" for name in game_names()} <= set(texts)


def test_nothing_private_is_published(sample):
    everything = b"".join(file.read_bytes() for file in sample.site.rglob("*") if file.is_file())
    for private in (SOURCE, LOG, DETAIL, sample.running.secret.hex(), str(sample.workspace.folder)):
        assert private.encode() not in everything
    assert sample.running.commitment.encode() in everything
    assert sample.swiss.secret.hex().encode() in everything


def test_no_replay_is_of_a_running_tournament(sample):
    ids = [int(file.stem) for file in (sample.site / "replays").iterdir()]
    assert len(ids) > 10 and max(ids) < sample.running.first_game


def test_a_replay_is_of_the_win_that_its_link_promises(sample):
    with sample.workspace.db.reading() as sql:
        chosen = choose(sql, field.Field(sql, boards.every_board(sql)[0]))
        assert len(chosen) > 10
        for game in chosen:
            assert game.saved == games.load(sql, game.saved.id).seen_by()
            assert game.saved.names[game.saved.record.winner] == game.winner.version.name


def test_practice_and_unsandboxed_results_are_marked(sample, texts):
    board = sample.practice.board_id
    for path, page in texts.items():
        if path.startswith(("leaderboards/", "bots/", "pairings/")):
            on_that_board = path.split("/")[1].startswith((f"{board}-", f"{board}."))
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


def test_scores_are_from_the_right_side_and_seat(workspace):
    generator = quick(workspace)
    weak, strong = generator.bot("weak", crashes=1), generator.bot("strong")
    generator.tournament([weak, strong], games=7)  # the first has seat 0 four times
    publish(workspace)
    texts = crawl(workspace.site)
    assert "Seat 0 0%0–0–4 Seat 1 0%0–0–3" in texts["bots/1-1.html"]
    assert "crash stopped running7" in texts["bots/1-1.html"]
    assert "Seat 0 100%3–0–0 Seat 1 100%4–0–0" in texts["pairings/1-1-2.html"]
    assert "interval for strong: 65% to 100%" in texts["pairings/1-1-2.html"]
    assert "A forfeit (crash)" in texts["pairings/1-1-2.html"]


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
        played = {frozenset(tally[:2]) for tally in leaderboard.load(sql, "battle").tallies}
    pairings = sum(path.startswith("pairings/") for path in texts)
    assert 100 <= pairings <= GRID_BOTS**2 / 2 + 200 * field.RIVALS < len(played)
    assert sum(path.startswith("replays/") for path in texts) <= 2 * pairings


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
        assert len(list((workspace.site / "replays").iterdir())) <= 4
    assert sizes == [pages.NEWEST_TOURNAMENTS + 1] * 2
    texts = crawl(workspace.site)
    assert f"tournaments/{final.id}.html" in texts and texts["bots/1-1.html"].count(", version 1:") == 8
    with workspace.db.reading() as sql:
        history = site_queries.rating_histories(sql, 1, 8)[1]
        assert all(point.mu == tournaments.kept_ratings(sql, point.tournament_id)[1][0] for point in history)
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


def test_a_contest_has_its_title_and_a_way_to_submit(workspace):
    publish(workspace)
    assert "upload" not in Page(workspace.site / "index.html").addresses
    (workspace.folder / "contest.json").write_text('{"title": "<i>Spring</i> Cup", "more": 1}', "utf-8-sig")
    publish(workspace)
    for path, address in (("index.html", "upload"), ("rules/battle.html", "../upload")):
        page = Page(workspace.site / path)
        assert "<i>Spring</i> Cup" in page.text and address in page.addresses
    (workspace.folder / "contest.json").write_text("{}")
    with pytest.raises(ArenaError, match=r"contest\.json must be like"):
        publish(workspace)
