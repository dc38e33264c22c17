import math
import random
import subprocess
import sys
from collections import Counter
from itertools import combinations
from statistics import NormalDist

import pytest

from arena.errors import ArenaError
from arena.schedule import FORMATS, Gauntlet, Knockout, Ladder, RoundRobin, Swiss, uncertainty
from arena.schedule.format import Pairing, StageMatch
from arena.stats.ranking import rank
from arena.stats.rating import BETA
from arena.stats.score import Score, Tally


def play(tournament, outcome):
    """`outcome(first, second, games)` gives the first one's wins; it loses the rest."""
    results = []
    while pairings := tournament.next_round(results):
        wins = [outcome(*pairing) for pairing in pairings]
        results.append(
            [Tally(a, b, Score(won, 0, n - won)) for (a, b, n), won in zip(pairings, wins, strict=True)]
        )
    return results


def seeds_win(first, second, games):
    return games if first < second else 0


def by_skill(skills, seed=0):
    rng, gap = random.Random(seed), NormalDist(0, math.sqrt(2) * BETA)

    def outcome(first, second, games):
        chance = gap.cdf(skills[first] - skills[second])
        return sum(rng.random() < chance for _ in range(games))

    return outcome


def meetings(results):
    return Counter(frozenset(tally.pair) for finished in results for tally in finished)


def games_of(results, entrant=None):
    return sum(
        t.score.games for finished in results for t in finished if entrant is None or entrant in t.pair
    )


@pytest.mark.parametrize("entrants", [2, 3, 7, 200])
@pytest.mark.parametrize("name", FORMATS)
def test_every_format_finishes_and_can_be_resumed(name, entrants):
    tournament = FORMATS[name](entrants, 4)
    results = play(tournament, by_skill([entrant % 20 for entrant in range(entrants)]))
    assert 0 < games_of(results) <= tournament.most_games
    for finished in results:
        assert all(len(pair) == 2 and times == 1 for pair, times in meetings([finished]).items())
    resumed = FORMATS[name](entrants, 4).next_round(results[:-1])
    assert resumed == [(tally.first, tally.second, tally.score.games) for tally in results[-1]]

    for known in ([], results[:1], results):
        table = tournament.standings(known)
        assert sorted(row.entrant for row in table) == list(range(entrants))
        assert (
            sum(row.score.wins for row in table) == sum(row.score.losses for row in table) == games_of(known)
        )
        scores = [(row.points, *row.tie_breaks) for row in table]
        assert scores == sorted(scores, reverse=True)
        assert [row.place for row in table] == [1 + scores.index(score) for score in scores]
        assert {len(row.tie_breaks) for row in table} == {len(tournament.tie_breaks)}


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_ends_even_if_no_game_gets_a_result(name):
    tournament, results = FORMATS[name](5, 4), []
    while pairings := tournament.next_round(results):
        results.append([Tally(first, second, Score(0, 0, 0)) for first, second, _ in pairings])
        assert len(results) < 20
    assert len(tournament.standings(results)) == 5


@pytest.mark.parametrize(
    ("kind", "settings", "message"),
    [
        *((kind, {"entrants": count}, "at least 2 bots") for kind in FORMATS.values() for count in (0, 1)),
        *((kind, {"games": 0}, "`games` must be at least 1") for kind in FORMATS.values()),
        *((kind, {"rounds": 2}, "no use for `rounds`") for kind in (RoundRobin, Gauntlet, Knockout, Ladder)),
        *((kind, {"budget": 999}, "no use for `budget`") for kind in (RoundRobin, Gauntlet, Knockout, Swiss)),
        (Swiss, {"rounds": 0}, "`rounds` must be at least 1"),
        (Swiss, {"rounds": 6}, "5 rounds or fewer"),
        (Ladder, {"budget": 59}, "budget to 60 or more"),
    ],
)
def test_senseless_settings_are_refused(kind, settings, message):
    with pytest.raises(ArenaError, match=message):
        kind(**{"entrants": 6, "games": 20, **settings})


def test_importing_the_formats_loads_no_heavy_library():
    code = "import sys, arena.schedule; print({'numpy', 'networkx'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize("entrants", [5, 6])
def test_round_robin_pairs_everyone_once_and_shares_out_seat_0(entrants):
    pairings = RoundRobin(entrants, 3).next_round([])
    assert sorted(tuple(sorted(p[:2])) for p in pairings) == list(combinations(range(entrants), 2))
    firsts = Counter(p.first for p in pairings)
    assert max(firsts.values()) - min(firsts[entrant] for entrant in range(entrants)) <= 1


def test_round_robin_separates_level_bots_head_to_head():
    results = [[Tally(0, 1, Score(1, 1, 2)), Tally(1, 2, Score(2, 1, 1)), Tally(2, 0, Score(0, 1, 3))]]
    table = RoundRobin(3, 4).standings(results)
    assert table == [
        (1, 1, 5, Score(4, 2, 2), (2.5,)),
        (0, 2, 5, Score(4, 2, 2), (1.5,)),
        (2, 3, 2, Score(1, 2, 5), (0,)),
    ]


def test_gauntlet_does_not_reward_the_challenger_for_playing_more():
    gauntlet = Gauntlet(4, 10)
    assert gauntlet.next_round([]) == [(0, 1, 10), (0, 2, 10), (0, 3, 10)]
    table = gauntlet.standings(play(gauntlet, lambda first, second, games: 1 + 2 * second))
    assert [row[:3] for row in table] == [(1, 1, 7), (0, 2, 5), (2, 2, 5), (3, 4, 3)]


def test_swiss_by_example():
    swiss = Swiss(5, 2)
    results = play(swiss, seeds_win)
    assert [[match[:2] for match in stage] for stage in swiss.layout(results)] == [
        [(0, 2), (1, 3), (4, None)],
        [(0, 1), (4, 2), (3, None)],
        [(3, 0), (1, 4), (2, None)],
    ]
    assert [(row.entrant, row.points, row.tie_breaks) for row in swiss.standings(results)] == [
        (0, 3, (5, 6)),
        (1, 2, (5, 4)),
        (2, 2, (4, 2)),
        (3, 1, (5, 0)),
        (4, 1, (4, 0)),
    ]


def all_pairings(waiting):
    """Every way to pair these, each bot's first choice first."""
    if not waiting:
        yield []
    for other in waiting[1:]:
        for rest in all_pairings([bot for bot in waiting[1:] if bot != other]):
            yield [frozenset([waiting[0], other]), *rest]


def test_swiss_takes_the_first_pairing_with_the_fewest_repeats():
    forced = 0
    for entrants, seed in [(6, seed) for seed in range(30)] + [(10, seed) for seed in range(5)]:
        swiss = Swiss(entrants, 2, rounds=entrants - 1)
        results = play(swiss, by_skill([0] * entrants, seed))
        for played in range(1, len(results)):
            met = meetings(results[:played])
            order = [row.entrant for row in swiss.standings(results[:played])]
            best = min(all_pairings(order), key=lambda pairs: sum(met[pair] for pair in pairs))
            assert list(meetings([results[played]])) == best
            forced += any(met[pair] for pair in best)
    assert forced, "no case was hard enough to force a repeat"


@pytest.mark.parametrize(("entrants", "rounds"), [(3, 3), (9, 9), (199, 12)])
def test_swiss_gives_no_second_bye(entrants, rounds):
    swiss = Swiss(entrants, 1, rounds)
    results = play(swiss, by_skill([0] * entrants))
    byes = [match.first for stage in swiss.layout(results) for match in stage if match.second is None]
    assert len(byes) == len(set(byes)) == rounds


def test_knockout_gives_byes_to_the_top_seeds_and_keeps_them_apart():
    knockout = Knockout(6, 2)
    results = play(knockout, seeds_win)
    assert [[match[:2] for match in stage] for stage in knockout.layout(results)] == [
        [(0, None), (3, 4), (1, None), (2, 5)],
        [(0, 3), (1, 2)],
        [(0, 1)],
    ]
    assert [row.place for row in knockout.standings(results)] == [1, 2, 3, 3, 5, 5]


def test_knockout_settles_a_level_match_before_going_on():
    knockout = Knockout(4, 3)
    results = [[Tally(0, 3, Score(1, 1, 1)), Tally(1, 2, Score(0, 0, 3))]]
    assert knockout.next_round(results) == [Pairing(0, 3, 4)]
    assert knockout.layout(results)[0][0] == StageMatch(0, 3, (results[0][0],), None)
    results.append([Tally(0, 3, Score(1, 0, 3))])
    assert knockout.next_round(results) == [Pairing(2, 3, 3)]


def test_knockout_lets_the_higher_seed_through_after_two_level_tie_breaks():
    knockout = Knockout(4, 2)
    results = play(knockout, lambda first, second, games: 1)
    assert games_of(results) == knockout.most_games == 18
    assert [row[:2] for row in knockout.standings(results)] == [(0, 1), (1, 2), (2, 3), (3, 3)]


def test_ladder_pairings_are_never_tiny_and_the_first_round_has_everyone():
    pairings = Ladder(33, 1, budget=17 * 20).next_round([])
    assert {pairing.games for pairing in pairings} == {20}
    assert {entrant for pairing in pairings for entrant in pairing[:2]} == set(range(33))


def test_ladder_spends_its_games_where_the_doubt_is():
    ladder = Ladder(6, 20, budget=4000)
    results = play(ladder, by_skill([0, 8, 16, 16.1, 24, 32]))
    assert games_of([[t for t in finished if t.pair == (2, 3)] for finished in results]) > 1000
    assert games_of(results, 2) > 3 * games_of(results, 0)


@pytest.mark.parametrize(
    ("history", "rests"),
    [
        ([Tally(0, 1, Score(80, 0, 20)), Tally(1, 2, Score(40, 0, 20))], False),
        ([Tally(0, 1, Score(80, 0, 20)), Tally(1, 2, Score(80, 0, 20))], True),
        ([Tally(0, 1, Score(80, 0, 20)), Tally(1, 2, Score(2000, 0, 2000))], True),
        ([Tally(0, 1, Score(80, 0, 20)), Tally(1, 2, Score(200, 0, 200))], False),
        ([Tally(0, 1, Score(80, 0, 20))], False),
    ],
    ids=["a lucky streak", "told apart", "known to be equal", "in doubt", "unrated"],
)
def test_ladder_rests_only_when_the_ranking_is_settled(history, rests):
    assert (Ladder(3, 20, history=history).next_round([]) == []) == rests


def test_ladders_in_a_row_come_to_rest():
    outcome, history = by_skill([0, 0, 0, 1, 1, 5, 30, -30]), []
    for _ in range(50):
        results = play(Ladder(8, 100, history=history), outcome)
        history += [tally for finished in results for tally in finished]
    assert results == []


def test_ladder_places_a_new_version_quickly():
    outcome = by_skill([*range(0, 48, 3), 40.5])
    (history,) = play(RoundRobin(16, 200), outcome)
    results = play(Ladder(17, 100, history=history), outcome)
    assert all(16 in tally.pair for tally in results[0])
    placings = rank(17, history + [tally for finished in results[:3] for tally in finished], range(17))
    assert [placing.bot for placing in placings[:4]] == [15, 14, 16, 13]


def test_ladder_caps_an_erratic_bot():
    """The ladder would go on for ever with bot 8, whose every result keeps it level with bot 4."""
    steady = by_skill([*range(0, 40, 5), 20])
    (history,) = play(RoundRobin(8, 200), steady)
    swings = iter([0.4, 0.6] * 1000)

    def outcome(first, second, games):
        return round(games * next(swings)) if (first, second) == (4, 8) else steady(first, second, games)

    results = play(Ladder(9, 20, budget=1800, history=history), outcome)
    assert games_of(results, 8) == 1800 / 3


def test_ladder_choices_survive_another_machines_rounding(monkeypatch):
    ladder = Ladder(12, 20)
    expected = play(ladder, by_skill([0] * 12))
    exact_fit, rng = uncertainty.fit, random.Random(0)

    def other_fit(bots, tallies):
        fitted = exact_fit(bots, tallies)
        noise = [1 + rng.uniform(-1e-11, 1e-11) for _ in range(bots)]
        return fitted._replace(mu=fitted.mu * noise, covariance=fitted.covariance * noise)

    monkeypatch.setattr(uncertainty, "fit", other_fit)
    assert play(ladder, by_skill([0] * 12)) == expected
