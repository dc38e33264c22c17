"""Which games can be watched, and from where."""

import json
import re

import msgspec
import pytest
from click.testing import CliRunner
from sqlalchemy import text

from arena.analysis.review import Reviewer
from arena.cli.results import publish as publish_command
from arena.records import format1
from arena.records.record import GameLuck, GameRecord
from arena.site import highlights, publish
from arena.store import games, luck, tournaments
from arena.store.tables import pack, unpack
from tests.generated import Generator
from tests.published import Page, crawl, replays_on


def graph_of(workspace, game):
    return json.loads(
        re.search(r'"chances":(\[.*?])', (workspace.site / f"replays/{game}.html").read_text())[1]
    )


def test_a_chosen_games_chances_are_worked_out_once(workspace, monkeypatch):
    generator = Generator(workspace, options={"hq": 2}, luck=True)
    generator.tournament([generator.bot("strong", 4), generator.bot("weak")], games=20)
    games, begin = [], Reviewer.__init__
    monkeypatch.setattr(
        Reviewer, "__init__", lambda self, saved, *rest: games.append(saved.id) or begin(self, saved, *rest)
    )
    publish(workspace)
    watch = " ".join(replays_on(workspace.site / "pairings/1-1-2.html").values())
    assert "A close finish" in watch or "A comeback" in watch
    assert len(games) == len(set(games))


def test_a_label_that_the_graph_does_not_bear_out_is_not_given(workspace, monkeypatch):
    generator = Generator(workspace, options={"hq": 2}, luck=True)
    generator.tournament([generator.bot("strong", 4), generator.bot("weak")], games=20)
    dramatic = GameLuck(lowest=0.0, highest=1.0, late=0.5)
    monkeypatch.setattr(luck, "lucks_in", lambda *_: [dramatic] * 10)
    asked = []

    def steady(saved, reviewer):
        asked.append(saved.id)
        return [50, 57, 43, 0 if saved.record.winner else 100]

    monkeypatch.setattr("arena.site.writer.replay_graph", steady)
    publish(workspace)
    watch = " ".join(replays_on(workspace.site / "pairings/1-1-2.html").values())
    assert asked and "A close finish" not in watch and "A comeback" not in watch
    asked.clear()
    publish(workspace)
    assert not asked  # the graphs were kept


def test_highlights_are_a_comeback_a_close_finish_and_an_upset(workspace):
    generator = Generator(workspace, options={"hq": 2}, luck=True)
    generator.tournament([generator.bot("strong", 4), generator.bot("weak")], games=80)
    publish(workspace)
    watch = replays_on(workspace.site / "pairings/1-1-2.html")

    def chosen(kind, winner):
        [game] = [game for game, words in watch.items() if re.match(f"{kind} .* {winner} beats", words)]
        return game

    with workspace.db.reading() as sql:
        assert games.series_of(sql, chosen("A comeback", "strong")).versions == (2, 1)  # strong is in seat 1
    assert max(graph_of(workspace, chosen("A comeback", "strong"))) >= 70
    graph = graph_of(workspace, chosen("A close finish", "strong"))
    assert 30 <= graph[len(graph) * 9 // 10] <= 70
    assert chosen("An upset", "weak")
    kinds = [words.split(" · ")[0] for words in replays_on(workspace.site / "leaderboards/1.html").values()]
    assert kinds[:3] == ["A comeback", "A close finish", "An upset"]


@pytest.mark.parametrize(
    ("lengths", "kinds"), [((3, 9), ["A long fight", "A quick win"]), ((3, 3), ["A win", "A win"])]
)
def test_games_are_called_long_and_quick_only_if_they_differ(lengths, kinds):
    records = [GameRecord(0, [0] * length) for length in lengths]
    assert [game.kind for game in highlights._by_length([0, 1], records)] == kinds


def test_a_bots_forfeit_can_be_watched_with_its_cause(sample):
    [game] = re.findall(r'replays/(\d+)\.html">Watch one', (sample.site / "bots/2-5.html").read_text())
    replay = Page(sample.site / f"replays/{game}.html").text
    assert "flaky forfeits (crash)" in replay and "flaky stopped running." in replay
    assert "A forfeit" in " ".join(replays_on(sample.site / "leaderboards/2.html").values())


def test_a_tournament_keeps_its_own_games_after_a_later_one(workspace):
    generator = Generator(workspace, options={"hq": 1}, quick=True, luck=True)
    entered = generator.bots(3, spread=0)
    generator.tournament(entered, games=10)
    publish(workspace)
    shown = replays_on(workspace.site / "tournaments/1.html")
    made = {file: file.stat().st_ino for file in (workspace.site / "replays").iterdir()}
    entered[0] = generator.bot(entered[0].name)  # a new version
    generator.tournament(entered, games=10)
    publish(workspace)
    crawl(workspace.site)
    assert len(shown) == 4 and replays_on(workspace.site / "tournaments/1.html") == shown
    assert {file: file.stat().st_ino for file in made} == made  # and none was made twice


@pytest.mark.parametrize("format", ["swiss", "knockout", "round_robin"])
def test_a_pairing_in_a_tournament_leads_to_that_tournaments_games(sample, format):
    tournament = getattr(sample, format)
    with sample.workspace.db.reading() as sql:
        results = [tally for played in tournaments.results(sql, tournament) for tally in played]
        own = range(tournament.first_game, tournaments.get(sql, tournament.id + 1).first_game)
    addresses = Page(sample.site / f"tournaments/{tournament.id}.html").addresses
    followed = {address for address in addresses if "pairings/" in address}
    assert len(followed) == len({frozenset(tally.pair) for tally in results})
    for address in followed:
        pair = set(map(int, re.fullmatch(rf"../pairings/t{tournament.id}-(\d)-(\d).html", address).groups()))
        played = sum(tally.score.games for tally in results if set(tally.pair) == pair)
        page = sample.site / "tournaments" / address
        assert f"The {played} games that they played in Tournament {tournament.id}." in Page(page).text
        assert replays_on(page) and all(game in own for game in replays_on(page))


@pytest.mark.parametrize("damage", ["series", "action", "dice", "winner", "luck", "plan"])
def test_what_is_damaged_is_named_and_skipped(workspace, damage):
    generator = Generator(workspace, options={"hq": 1}, quick=True, luck=True)
    entered = generator.bots(2, spread=0)
    for _ in range(2):
        generator.tournament(entered, games=12)
    assert publish(workspace) == []
    game = min(replays_on(workspace.site / "pairings/1-1-2.html"))
    with workspace.db.writing() as sql:
        stored = games.series_of(sql, game)
        where = {"id": stored.id}
        packed = sql.scalar(text("SELECT games FROM records WHERE series_id = :id"), where)
        records = unpack(0, packed, list[format1.GameRecord])
        place = game - stored.first_game
        change = {
            "action": {"actions": [999, *records[place].actions[1:]]},
            "dice": {"digest": 1},
            "winner": {"winner": None},
        }
        records[place] = msgspec.structs.replace(records[place], **change.get(damage, {}))
        statement = {
            "series": "UPDATE records SET games = x'00' WHERE series_id = :id",
            "luck": "UPDATE fortunes SET games = x'00' WHERE series_id = :id",
            "plan": "UPDATE tournaments SET plan = '{' WHERE id = 1",
        }.get(damage, "UPDATE records SET games = :games WHERE series_id = :id")
        sql.execute(text(statement), where | {"games": pack(records)})
    generator.bot("latecomer")

    ran = CliRunner().invoke(publish_command, ["--results", workspace.folder])
    named = {"action": f"game {game}", "dice": f"game {game}", "plan": "tournament 1"}
    [warning] = ran.stderr.splitlines()
    assert ran.exit_code == 0 and re.search(rf"{named.get(damage, f'game {stored.first_game}')}\b", warning)
    assert "latecomer" in crawl(workspace.site)["leaderboards/1.html"]
    watch = replays_on(workspace.site / "pairings/1-1-2.html")
    assert len({words.split()[-1] for words in watch.values()}) == 2  # each side still has a win to show
    assert game not in watch or damage in ("luck", "plan")
