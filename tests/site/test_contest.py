"""A contest's public site: its home page, and a freeze."""

import json
from contextlib import closing, nullcontext
from datetime import UTC, datetime, timedelta

import pytest

from arena.contest import own_submissions
from arena.site import publish
from arena.store import bots, past
from arena.store.contest import Contest, hosted_contest, save_contest
from arena.store.tables import metadata, now
from arena.store.tournaments import FINAL
from arena.store.workspace import Workspace
from tests.generated import Generator
from tests.postgres import empty_database
from tests.staged import StagedContest


def host(workspace, generator, **changes):
    contest = Contest(title="Cup", games={"battle": generator.conditions}, deadline=None)
    for name, value in changes.items():
        setattr(contest, name, value)
    save_contest(workspace, contest)
    assert hosted_contest(workspace) == contest


def published(workspace):
    publish(workspace)
    files = (file for file in workspace.site.rglob("[!.]*") if file.suffix in (".html", ".json", ".csv"))
    return {str(file.relative_to(workspace.site)): file.read_text() for file in files}


def ranked(site):
    return sorted(
        f"{row['name']}@{row['version']}" for row in json.loads(site["leaderboards/1.json"])["bots"]
    )


@pytest.mark.parametrize("database", [nullcontext, empty_database], ids=["sqlite", "postgres"])
def test_a_frozen_site_shows_nothing_newer_until_the_final(tmp_path, database):
    with database() as url, closing(Workspace(tmp_path, url)) as workspace:
        stage = StagedContest(workspace)
        generator = Generator(workspace, options={"hq": 1}, quick=True, luck=True)

        def play(*entered, **how):
            for version in entered:
                generator.skills[version.id], generator.crashes[version.id] = 0, 0.2
            generator.tournament(entered, games=6, **how)

        first, second = (stage.passes(stage.ann, "apple", source) for source in ("# 1", "# 2"))
        berry, other = stage.passes(stage.bo, "berry"), generator.bot("other")
        play(second, berry, other)
        host(workspace, generator, freeze=datetime.now(UTC) + timedelta(days=1))
        thawed = published(workspace)
        assert "frozen" not in thawed["index.html"]
        host(workspace, generator, freeze=datetime.now(UTC))
        frozen = published(workspace)
        assert frozen["leaderboards/1.json"] == thawed["leaderboards/1.json"]
        assert "are frozen" in frozen["index.html"] and "are frozen" in frozen["leaderboards/1.html"]

        own_submissions.choose(workspace, stage.contest, stage.ann, first.id)
        cherry, newer = stage.passes(stage.bo, "cherry"), generator.bot("other")
        play(first, cherry, newer, generator.bot("newcomer"))
        play(second, berry, other, most_series=3)
        variant = Generator(workspace, options={"hq": 1, "dice": 2}, quick=True)
        variant.tournament(variant.bots(2), games=2)
        assert published(workspace) == frozen

        with workspace.db.writing() as sql:
            bots.set_retired(sql, cherry.bot_id, True)
        assert ranked(published(workspace)) == ["apple@2", "other@1"]
        for disqualified, names in [(True, ["other@1"]), (False, ["apple@2", "other@1"])]:
            stage.change(stage.ann, disqualified=disqualified)
            assert ranked(published(workspace)) == names
        play(first, newer, title=FINAL)
        site = published(workspace)
        assert (
            "apple@1" in ranked(site) and "frozen" not in site["index.html"] and FINAL in site["index.html"]
        )


def test_side_tournaments_stay_off_the_home_page(workspace):
    host(workspace, Generator(workspace, options={"hq": 2}))
    for side in (Generator(workspace, options={"hq": 1}), Generator(workspace, "diceland", quick=True)):
        side.tournament([side.bot("guest"), side.bot("visitor")], games=2)
    site = published(workspace)
    contest, _, outside = site["index.html"].partition("Outside the contest")
    assert not any(word in contest for word in ("guest", "leaderboards/", "Diceland", "Latest tournaments"))
    assert "leaderboards/1.html" in outside and "guest" in site["leaderboards/2.html"]


def test_the_home_page_has_the_deadline_on_the_readers_clock(workspace, new_page):
    host(workspace, Generator(workspace), deadline=datetime(2999, 6, 30, 16, tzinfo=UTC))
    assert "30 Jun 2999, 16:00 UTC" in published(workspace)["index.html"]
    page = new_page(timezone_id="Asia/Tokyo")
    page.goto((workspace.site / "index.html").as_uri())
    assert page.inner_text("#deadline").startswith("Submissions close on 1 Jul 2999, 01:00")
    page.clock.set_fixed_time(datetime(2999, 7, 1, tzinfo=UTC))
    page.get_by_text("Submissions closed on").wait_for()


@pytest.mark.parametrize("database", [nullcontext, empty_database], ids=["sqlite", "postgres"])
def test_no_table_shows_anything_from_after_a_freeze(tmp_path, database):
    with database() as url, closing(Workspace(tmp_path, url)) as workspace:
        stage = StagedContest(workspace)
        generator = Generator(workspace, options={"hq": 1}, quick=True, luck=True)

        def play(name):
            pair = [stage.passes(stage.ann, name, f"# {name}"), generator.bot(f"{name}'s rival")]
            generator.skills[pair[0].id], generator.crashes[pair[0].id] = 0, 0.5
            generator.tournament(pair, games=10)

        def row_counts():
            with workspace.db.reading() as sql, past.as_of(sql, moment, ["battle"], {}):
                return {
                    name: len(sql.execute(table.select()).all()) for name, table in metadata.tables.items()
                }

        play("apple")
        moment = now()
        before = row_counts()
        play("pear")
        assert row_counts() == before and before["records"] and before["forfeits"]
