"""A leaderboard from the fitted ratings: the order, and how far the games bear it out."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from arena.stats.rating import PRIOR_MU, PRIOR_SIGMA, Fit, Tally, fit, merged

Z_95 = 1.959964  # 95% of a normal distribution lies within this many standard deviations
_MOST_CIRCLES = 3
_FALSE_CIRCLE_CHANCE = 0.05


class Placing(NamedTuple):
    """One line of a leaderboard. A bot with no games has no group and no ranks."""

    bot: int
    group: int | None  # from 0; no games connect two groups, so each is ranked apart
    rank: int | None  # from 1, within the group
    mu: float
    sigma: float
    low: float  # the 95% interval
    high: float
    best_rank: int | None
    worst_rank: int | None
    beats_next: float | None  # its expected share of the points; None for a group's last bot
    close_to_next: bool  # the games have not shown it to be better than the next bot
    wins: int
    draws: int
    losses: int


def rank(bots: int, tallies: Iterable[Tally], listed: Sequence[int]) -> list[Placing]:
    """Fit all `bots` and place the `listed` ones: the largest group first, the unrated last."""
    pairs = merged(tallies)
    fitted = fit(bots, pairs)
    records = [(0, 0, 0)] * bots
    for first, second, wins, draws, losses in pairs:
        won, drawn, lost = records[first]
        records[first] = (won + wins, drawn + draws, lost + losses)
        won, drawn, lost = records[second]
        records[second] = (won + losses, drawn + draws, lost + wins)

    shown = set(listed)
    groups = [group for group in connected(bots, pairs) if len(group) > 1 and shown.intersection(group)]
    groups.sort(key=lambda group: -len(shown.intersection(group)))
    placings = []
    for number, group in enumerate(groups):
        placings += _place(fitted, number, group, shown, records)
    prior = (PRIOR_MU, PRIOR_SIGMA, PRIOR_MU - Z_95 * PRIOR_SIGMA, PRIOR_MU + Z_95 * PRIOR_SIGMA)
    unrated = [bot for bot in dict.fromkeys(listed) if not any(records[bot])]
    return placings + [Placing(bot, None, None, *prior, None, None, None, False, 0, 0, 0) for bot in unrated]


def connected(bots: int, tallies: Iterable[Tally]) -> list[list[int]]:
    """The groups that games connect, each in order, and in order of their first bots."""
    group_of = [[bot] for bot in range(bots)]
    for tally in tallies:
        group, other = group_of[tally.first], group_of[tally.second]
        if group is not other and tally.games:
            group += other
            for bot in other:
                group_of[bot] = group
    return sorted(sorted(group) for bot, group in enumerate(group_of) if group[0] == bot)


def _place(
    fitted: Fit, number: int, group: list[int], shown: set[int], records: list[tuple[int, int, int]]
) -> list[Placing]:
    members = [bot for bot in group if bot in shown]
    # Measured against itself alone, a bot would look certain.
    field = members if len(members) > 1 else group
    sigmas = dict(zip(field, fitted.sigma_within(field).tolist(), strict=True))
    # Rounded, so that the last bits of a float do not order bots whose results are the same.
    members.sort(key=lambda bot: -round(float(fitted.mu[bot] - 3 * sigmas[bot]), 6))
    mu = fitted.mu[members]
    better = mu[:, None] - mu[None, :] > Z_95 * fitted.gap_sigma()[members][:, members]
    above, below = better.sum(axis=0).tolist(), better.sum(axis=1).tolist()

    placings = []
    for index, bot in enumerate(members):
        mean, sigma, last = float(mu[index]), sigmas[bot], index + 1 == len(members)
        placings.append(
            Placing(
                bot,
                number,
                index + 1,
                mean,
                sigma,
                mean - Z_95 * sigma,
                mean + Z_95 * sigma,
                # A large sigma can put a bot below one that it surely beats: the range holds both.
                min(1 + above[index], index + 1),
                max(len(members) - below[index], index + 1),
                None if last else fitted.win_chance(bot, members[index + 1]),
                not last and not better[index, index + 1],
                *records[bot],
            )
        )
    return placings


def circles(tallies: Iterable[Tally], listed: Sequence[int]) -> list[tuple[int, ...]]:
    """A few circles, shortest first: each bot clearly beats the next, and the last beats the first."""
    beats: dict[int, dict[int, float]] = {bot: {} for bot in listed}
    pairs = [tally for tally in merged(tallies) if tally.first in beats and tally.second in beats]
    # A false circle needs a false win. By Hoeffding's bound, luck takes any of all these pairs
    # past this mark no more often than allowed.
    enough = 2 * math.log(2 * max(len(pairs), 1) / _FALSE_CIRCLE_CHANCE)
    for first, second, wins, _, losses in pairs:
        evidence = (wins - losses) ** 2 / max(wins + losses, 1)
        if evidence > enough:
            winner, loser = (first, second) if wins > losses else (second, first)
            beats[winner][loser] = evidence

    def weakest_link(circle: tuple[int, ...]) -> float:
        return min(beats[circle[index - 1]][bot] for index, bot in enumerate(circle))

    found = filter(None, (_shortest_circle(beats, bot) for bot in sorted(beats)))
    return sorted(found, key=lambda circle: (len(circle), -weakest_link(circle)))[:_MOST_CIRCLES]


def _shortest_circle(beats: dict[int, dict[int, float]], start: int) -> tuple[int, ...]:
    """Among bots numbered above `start` only, so that each circle is found once."""
    unseen = {bot for bot in beats if bot > start}
    paths: list[tuple[int, ...]] = [(start,)]
    for path in paths:
        if start in beats[path[-1]]:
            return path
        reached = beats[path[-1]].keys() & unseen
        unseen -= reached
        paths += [(*path, bot) for bot in sorted(reached)]
    return ()
