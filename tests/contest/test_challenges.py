from datetime import timedelta

import pytest

from arena.contest import challenges, ladder, uploads
from arena.contest.challenges import ChallengePlayer
from arena.errors import Refusal
from arena.people import tokens
from arena.runner.build import BuildCache
from arena.runner.pools.local import LocalPool
from arena.store import challenges as stored
from arena.store import games, people, submissions, tournaments
from arena.store.tables import now
from tests.bots import bot
from tests.generated import Generator


def ask(stage, version, rival="greedy", competitor=None):
    return challenges.ask(stage.workspace, stage.contest, competitor or stage.ann, version.id, rival)


def give_up(stage, number):
    with stage.workspace.db.writing() as sql:
        stored.settle(sql, number, [])


def test_the_rivals_are_house_bots_entries_and_ones_own_versions(stage):
    older, newer = (stage.passes(stage.ann, "apple", source) for source in ("# 1", "# 2"))
    replaced, entered = (stage.passes(stage.bo, "berry", source) for source in ("# 1", "# 2"))
    for rival in ("master", f"@{older.id}", f"@{entered.id}"):
        give_up(stage, ask(stage, newer, rival))
    for rival in (f"@{replaced.id}", "berry", "../bots/random", ""):
        with pytest.raises(Refusal, match="Choose another"):
            ask(stage, newer, rival)
    with pytest.raises(Refusal, match="disqualified"):
        ask(stage, newer, competitor=stage.change(stage.ann, disqualified=True))


def test_the_quota_and_how_many_are_kept(stage, monkeypatch):
    version, stage.contest.challenges_per_hour = stage.passes(stage.ann, "apple"), 3
    first = ask(stage, version)
    assert ask(stage, version) == first  # a double tap
    with pytest.raises(Refusal, match="has not been played yet"):
        ask(stage, version, "random")
    give_up(stage, first)
    monkeypatch.setattr(challenges, "MOST_KEPT", 2)
    for _ in range(2):
        give_up(stage, ask(stage, version))
    with pytest.raises(Refusal, match=r"3 challenges an hour\. Try again in 60 minutes"):
        ask(stage, version)
    ask(stage, stage.passes(stage.bo, "berry"), competitor=stage.bo)

    monkeypatch.setattr(uploads, "now", lambda: now() + timedelta(hours=2))
    ask(stage, version)
    assert len(challenges.overview(stage.workspace, stage.contest, stage.ann, "battle").matches) == 2
    stage.contest.challenges_per_hour = 0
    with pytest.raises(Refusal, match="has no challenges"):
        ask(stage, version, "random")


def test_a_challenge_is_unrated_keeps_nothing_of_the_rivals_and_never_waits_for_rated_play(stage):
    generator = Generator(stage.workspace, options={"hq": 1})
    stage.contest.games["battle"] = generator.conditions
    own = stage.passes(stage.ann, "apple", bot(start="print('hers')"))
    rival = stage.passes(stage.bo, "berry", bot(start="print('his')", turn="if games == 2: exit('his')"))
    generator.tournament(generator.bots(2), most_series=0)
    build_cache = BuildCache(stage.workspace.cache, "auto", stage.workspace.private)
    challenger = ChallengePlayer(stage.workspace, stage.contest, lambda: LocalPool(build_cache, 1))
    number = ask(stage, own, f"@{rival.id}")
    ask(stage, rival, "random", competitor=stage.bo)
    try:
        assert [challenger.step() for _ in range(3)] == [True, True, False]
    finally:
        challenger.release()
    match, played_games = challenges.load(stage.workspace, stage.ann, number)
    assert [seat for seat, _ in played_games] == [0] * 5 + [1] * 5
    assert match.challenge.wins == sum(saved.record.winner == seat for seat, saved in played_games)
    assert all(saved.names[seat] == "apple@1" for seat, saved in played_games)
    assert any(saved.record.reason == "crash" for _, saved in played_games)
    with stage.workspace.db.reading() as sql:
        kept = repr([saved.record for _, saved in stored.games_of(sql, number)])
        assert "hers" in kept and "his" not in kept
        assert list(games.find_series(sql)) == [] and len(tournaments.ids(sql)) == 1


def test_the_ladder_waits_for_challenges_but_not_for_ever(stage, monkeypatch):
    queue = ladder.LadderQueue("The ladder", stage.workspace, stage.contest, None)
    waiting = [ask(stage, stage.passes(one, one.name), competitor=one) for one in (stage.ann, stage.bo)]
    monkeypatch.setattr(ladder.time, "sleep", lambda _: give_up(stage, waiting.pop()))
    with monkeypatch.context() as patch:
        patch.setattr(ladder, "LONGEST_WAIT_SECONDS", 0)
        queue.give_way()
    assert len(waiting) == 2
    queue.give_way()
    assert waiting == []


def test_forgetting_someone_takes_their_sign_ins_choices_and_challenges(stage):
    hers, his = stage.passes(stage.ann, "apple"), stage.passes(stage.bo, "berry")
    keys = [tokens.sign_in(stage.workspace, token) for token in stage.tokens]
    ask(stage, hers)
    give_up(stage, ask(stage, his, f"@{hers.id}", stage.bo))
    unrelated = ask(stage, his, competitor=stage.bo)
    with stage.workspace.db.writing() as sql:
        submissions.add_choice(sql, stage.ann.id, hers.id)
        people.delete_activity(sql, stage.ann.id)
        assert len(submissions.picks_of(sql, stage.ann.id, "battle")) == 1
        assert [one.id for who in (stage.ann, stage.bo) for one in stored.asked_by(sql, who.id)] == [
            unrelated
        ]
    assert [tokens.signed_in(stage.workspace, key) for key in keys] == [None, stage.bo]
