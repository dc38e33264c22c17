"""What a bot is called, and which version counts."""

from datetime import UTC, datetime, timedelta

import pytest

from arena.contest import final, own_games, own_submissions
from arena.errors import ArenaError, Refusal
from arena.people import entries
from arena.store import bots
from arena.store.tables import now
from tests.generated import Generator

JANUARY, FEBRUARY, MARCH, APRIL = (datetime(2020, month, 1) for month in (1, 2, 3, 4))


def entry(stage, competitor):
    with stage.workspace.db.reading() as sql:
        version = entries.entry(sql, competitor.id, "battle", stage.contest)
    return version and version.label


def choose(stage, competitor, version):
    own_submissions.choose(stage.workspace, stage.contest, competitor, version.id)


def test_names_that_are_not_free(stage):
    stage.enqueue(stage.bo, "queued")
    stage.organisers_bot("stored")
    for name, words in [("QUEUED", "someone else"), ("stored", "someone else"), ("master", "a house bot")]:
        with pytest.raises(Refusal, match=words):
            stage.enqueue(stage.ann, name)
    for name in [*"abcde", "ann", "a"]:
        stage.enqueue(stage.ann, name)
    with pytest.raises(Refusal, match=r"5 names besides your own, and you have: (\w+, ){4}\w+\. "):
        stage.enqueue(stage.ann, "f")


def test_a_name_that_is_taken_during_the_check_fails_it(stage):
    submission = stage.enqueue(stage.ann, "apple")
    stage.organisers_bot("apple")
    assert "has just been taken" in stage.conclude(submission).report.summary


def test_a_new_name_does_not_undo_retiring(stage):
    first = stage.conclude(stage.enqueue(stage.ann, "apple"))
    with stage.workspace.db.writing() as sql:
        bots.set_retired(sql, first.bot_id, True)
    assert stage.conclude(stage.enqueue(stage.ann, "avocado")).state == "passed"
    with stage.workspace.db.reading() as sql:
        assert bots.active(sql, "battle") == []


@pytest.mark.parametrize(
    "name", ["bot", "Main", "bot (1)", "Archive 2", "battle-python-starter", "bot - Copy"]
)
def test_a_generic_name_gives_way_to_the_competitors(stage, name):
    assert [stage.passes(one, name).name for one in (stage.ann, stage.bo)] == ["Ann", "Bo"]
    assert stage.passes(stage.ann, name, "# better").label == "Ann@2"
    stage.passes(stage.bo, "rocket")
    assert stage.passes(stage.bo, name, "# better").label == "rocket@2"


def test_the_tutorials_name_goes_to_the_first_and_refuses_nobody(stage):
    assert [stage.passes(one, "mybot").name for one in (stage.ann, stage.bo, stage.ann)] == [
        "mybot",
        "Bo",
        "mybot",
    ]


def test_a_pseudonym_is_the_only_name_and_is_kept_for_its_owner(stage):
    older = stage.passes(stage.ann, "apple")
    ann = stage.change(stage.ann, pseudonym="Grey Heron")
    with pytest.raises(Refusal, match="someone else"):
        stage.enqueue(stage.bo, "grey heron")
    assert [stage.passes(ann, name).name for name in ("Ann", "apple", "bot")] == ["Grey Heron"] * 3
    with pytest.raises(Refusal, match="plays as Grey Heron"):
        choose(stage, ann, older)


def test_an_earlier_version_can_be_chosen_until_the_next_passes(stage):
    first, _, other = (
        stage.passes(stage.ann, name, f"# {n}") for n, name in enumerate(["apple", "apple", "pear"])
    )
    for version in (first, other, first):
        choose(stage, stage.ann, version)
        assert stage.in_play() == [version.label] == [entry(stage, stage.ann)]
    with pytest.raises(Refusal, match="not one of your versions"):
        choose(stage, stage.bo, first)
    assert [stage.passes(stage.ann, "apple", "# 3").label] == stage.in_play() == ["apple@3"]


def test_a_choice_outlasts_the_check_of_an_upload_that_came_before_it(stage):
    first, queued = stage.passes(stage.ann, "apple"), stage.enqueue(stage.ann, "apple", "# 2")
    choose(stage, stage.ann, first)
    assert stage.conclude(queued).version == 2 and stage.in_play() == ["apple@1"]


def test_choosing_needs_time_and_standing_and_does_not_undo_retiring(stage):
    first, second = stage.passes(stage.ann, "apple", at=JANUARY), stage.passes(stage.ann, "pear", at=JANUARY)
    stage.contest.deadline = FEBRUARY.replace(tzinfo=UTC)
    with pytest.raises(Refusal, match="until 2020-02-01"):
        choose(stage, stage.ann, first)
    ann = stage.change(stage.ann, deadline=now() + timedelta(days=1))
    with stage.workspace.db.writing() as sql:
        bots.set_retired(sql, second.bot_id, True)
    choose(stage, ann, first)
    assert entry(stage, ann) == "apple@1" and stage.in_play() == []
    with pytest.raises(Refusal, match="disqualified"):
        choose(stage, stage.change(ann, disqualified=True), second)


def test_what_came_after_a_deadline_that_was_moved_counts_only_with_an_extension(stage):
    stage.passes(stage.ann, "apple", at=JANUARY)
    stage.passes(stage.ann, "apple", "# 2", at=MARCH)
    stage.passes(stage.ann, "pear", at=MARCH)
    stage.passes(stage.bo, "berry", at=MARCH)
    queued = stage.enqueue(stage.bo, "cherry", at=MARCH)
    stage.contest.deadline = FEBRUARY.replace(tzinfo=UTC)
    with stage.workspace.db.writing() as sql:
        entries.update_all(sql, stage.contest)
    stage.conclude(queued)
    assert stage.in_play() == ["apple@1"]
    assert (entry(stage, stage.ann), entry(stage, stage.bo)) == ("apple@1", None)
    with stage.workspace.db.reading() as sql:
        assert entries.entry(sql, stage.bo.id, "battle", None).label == "cherry@1"

    stage.change(stage.bo, deadline=APRIL)
    stage.change(stage.ann, deadline=JANUARY - timedelta(days=1))  # which is no extension
    assert stage.in_play() == ["apple@1", "cherry@1"]


def test_the_organisers_mend_of_a_bot_stands_in_for_it(stage):
    stage.passes(stage.ann, "apple")
    assert stage.organisers_bot("apple").label == entry(stage, stage.ann) == "apple@2"


def test_a_bot_that_is_queued_at_a_disqualification_never_plays(stage):
    queued = stage.enqueue(stage.ann, "apple")
    stage.change(stage.ann, disqualified=True)
    assert stage.conclude(queued).state == "failed" and stage.in_play() == []


@pytest.mark.parametrize("fact", ["disqualified", "team_id"])
def test_a_disqualification_or_a_team_takes_an_entry_out_of_play_until_it_is_undone(stage, fact):
    stage.passes(stage.ann, "apple")
    stage.passes(stage.bo, "berry")
    changed, undone = (True, False) if fact == "disqualified" else (stage.bo.id, None)
    for value, in_play in [(changed, ["berry@1"]), (undone, ["apple@1", "berry@1"])]:
        stage.change(stage.ann, **{fact: value})
        assert stage.in_play() == in_play


def test_the_games_of_unfinished_tournaments_are_skipped(stage):
    generator = Generator(stage.workspace, options={"hq": 1}, quick=True)
    pair = [stage.passes(stage.ann, "apple"), generator.bot("other")]
    generator.skills[pair[0].id] = generator.crashes[pair[0].id] = 0
    for most_series, listed in [(1, 0), (None, 2), (1, 2)]:
        generator.tournament(pair, games=8, most_series=most_series)
        rows, skipped_live = own_games.openable(stage.workspace, stage.ann, own_games.GameFilter("battle", 2))
        assert (len(rows), skipped_live) == (listed, bool(most_series))
        assert all(own_games.load(stage.workspace, stage.ann, row["id"]) for row in rows)


def test_the_final_waits_for_an_extension(stage):
    stage.contest.deadline = FEBRUARY.replace(tzinfo=UTC)
    bo = stage.change(stage.bo, deadline=datetime(2999, 1, 1))
    with pytest.raises(ArenaError, match="Bo has an extension until 2999"):
        final.check_over(stage.workspace, stage.contest)
    stage.change(bo, disqualified=True)
    final.check_over(stage.workspace, stage.contest)
