"""Ranks bots by their fitted ratings, and measures how well the games support that order."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from arena.stats.form import allow_for_form
from arena.stats.rating import PRIOR_MU, PRIOR_SIGMA, Fit, fit
from arena.stats.score import Score, SeriesTally, Tally, merged, totals
from arena.stats.wilson import Z_95

Ratings = dict[int, tuple[float, float]]  # mu and sigma, by bot

_MOST_CIRCLES = 3
_FALSE_CIRCLE_CHANCE = 0.05


class Placing(NamedTuple):
    """One line of a leaderboard. A bot with no games has no group and no ranks."""

    bot: int
    # A group is the bots that a chain of games connects. Groups count from 0, and are ranked separately.
    group: int | None = None
    rank: int | None = None  # Ranks count from 1 within the group.
    mu: float = PRIOR_MU
    sigma: float = PRIOR_SIGMA
    best_rank: int | None = None
    worst_rank: int | None = None
    beats_next: float | None = None  # its expected score against the next bot, if its group has one
    close_to_next: bool = False  # whether the games have yet to show that it is better than the next bot
    score: Score = Score()

    @property
    def low(self) -> float:
        """The lower end of the 95% interval for the bot's skill."""
        return self.mu - Z_95 * self.sigma

    @property
    def high(self) -> float:
        return self.mu + Z_95 * self.sigma


def rank(bots: int, tallies: Iterable[Tally], listed: Sequence[int]) -> list[Placing]:
    """Fit ratings to all `bots`, and rank the `listed` ones: largest group first, unrated bots last."""
    return placings(partial(fit, bots), merged(tallies), listed)


def rank_by_id(tallies: Sequence[Tally], listed: Sequence[int]) -> list[Placing]:
    """Rank bots as `rank` does, when they have arbitrary ids and are not numbered from 0."""
    ids, renumbered = numbered(tallies, listed)
    return [one._replace(bot=ids[one.bot]) for one in rank(len(ids), renumbered, range(len(listed)))]


def numbered(tallies: Sequence[Tally], listed: Sequence[int]) -> tuple[list[int], list[Tally]]:
    """Number the bots from 0 for the rating fit, the listed ones first.

    Return the bots' ids in the new order, and the tallies with the new numbers in place of ids.
    """
    ids = [*listed, *sorted({bot for tally in tallies for bot in tally.pair} - set(listed))]
    number = {bot: place for place, bot in enumerate(ids)}
    return ids, [Tally(number[tally.first], number[tally.second], tally.score) for tally in tallies]


def ratings_of(tallies: Iterable[SeriesTally], listed: Sequence[int]) -> Ratings:
    """Return the mean (mu) and standard deviation (sigma) of the skill of each listed bot that has played.

    Games count for less where a bot plays better in some series than in others.
    """
    return {one.bot: (one.mu, one.sigma) for one in rank_by_id(allow_for_form(tallies), listed) if one.rank}


def placings(
    fit_to: Callable[[Sequence[Tally]], Fit], pairs: Sequence[Tally], listed: Sequence[int]
) -> list[Placing]:
    """Return the listed bots' lines of a leaderboard, with the ratings that `fit_to` finds from `pairs`.

    Bots that no chain of games connects cannot be compared, so each connected group is ranked separately.
    """
    fitted = if_steady = fit_to(pairs)
    if any(pair.score.design_effect > 1 for pair in pairs):
        if_steady = fit_to([Tally(*pair.pair, Score(*pair.score.counts)) for pair in pairs])
    bots, shown = len(fitted.mu), set(listed)
    scores = totals(bots, pairs)
    groups = [group for group in connected(bots, pairs) if len(group) > 1 and shown.intersection(group)]
    groups.sort(key=lambda group: -len(shown.intersection(group)))
    rated = [
        placing._replace(group=number, score=scores[placing.bot])
        for number, group in enumerate(groups)
        for placing in _place(fitted, if_steady, group, shown)
    ]
    return rated + [Placing(bot) for bot in dict.fromkeys(listed) if not scores[bot].games]


def connected(bots: int, tallies: Iterable[Tally]) -> list[list[int]]:
    """Return the groups of bots that games connect, directly or through others, all in sorted order."""
    pairs = [tally.pair for tally in merged(tallies)]
    if len(pairs) == math.comb(bots, 2) > 0:  # All have met, so networkx's slow import is avoided.
        return [list(range(bots))]
    import networkx

    graph = networkx.Graph(pairs)
    graph.add_nodes_from(range(bots))
    return sorted(map(sorted, networkx.connected_components(graph)))


def _place(fitted: Fit, if_steady: Fit, group: list[int], shown: set[int]) -> Iterator[Placing]:
    """Rank a group's `shown` bots by mu - 3 sigma, where sigma comes from the fit that ignores form.

    Chance can make a steady bot look erratic. That may widen its interval, but must not cost it places.
    """
    members = [bot for bot in group if bot in shown]
    # A lone bot is measured against its whole group, as against itself alone it would look certain.
    field = members if len(members) > 1 else group
    sigmas = dict(zip(field, fitted.sigma_within(field).tolist(), strict=True))
    caution = dict(zip(field, 3 * if_steady.sigma_within(field), strict=True))
    # Ratings are rounded, so that the last bits of a float do not order bots whose results are the same.
    members.sort(key=lambda bot: -round(float(fitted.mu[bot] - caution[bot]), 6))
    mu = fitted.mu[members]
    better = mu[:, None] - mu[None, :] > Z_95 * fitted.gap_sigma()[members][:, members]
    above, below = better.sum(axis=0).tolist(), better.sum(axis=1).tolist()
    for index, bot in enumerate(members):
        last = index + 1 == len(members)
        yield Placing(
            bot,
            rank=index + 1,
            mu=float(mu[index]),
            sigma=sigmas[bot],
            # A large sigma can rank a bot below one that it surely beats, so the range must hold its rank.
            best_rank=min(1 + above[index], index + 1),
            worst_rank=max(len(members) - below[index], index + 1),
            beats_next=None if last else fitted.win_chance(bot, members[index + 1]),
            close_to_next=not last and not better[index, index + 1],
        )


def circles(tallies: Iterable[Tally], listed: Sequence[int]) -> list[tuple[int, ...]]:
    """Return a few cycles of bots, like rock, paper and scissors, that no ranking can put in order.

    In each, every bot clearly beats the next, and the last beats the first. The shortest come first.
    """
    evidence = _clear_wins(tallies, set(listed))
    if all(winner < loser for winner, loser in evidence):  # no cycle, so skip networkx's slow import
        return []
    import networkx

    graph = networkx.DiGraph(sorted(evidence))
    graph = graph.subgraph(
        bot for knot in networkx.strongly_connected_components(graph) if len(knot) > 1 for bot in knot
    ).copy()
    found = []
    for start in sorted(graph):
        paths = networkx.single_source_shortest_path(graph, start)  # The shortest paths come first.
        found += [tuple(path) for end, path in paths.items() if graph.has_edge(end, start)][:1]
        graph.remove_node(start)  # Each cycle is then found only once.

    def weakest_link(circle: tuple[int, ...]) -> float:
        return min(evidence[circle[index - 1], bot] for index, bot in enumerate(circle))

    return sorted(found, key=lambda circle: (len(circle), -weakest_link(circle)))[:_MOST_CIRCLES]


def _clear_wins(tallies: Iterable[Tally], listed: set[int]) -> dict[tuple[int, int], float]:
    """Map each (winner, loser) whose lead is too large for chance to the square of the lead's z-score."""
    pairs = [tally for tally in merged(tallies) if listed.issuperset(tally.pair)]
    # A false cycle needs a false win. By Hoeffding's bound, the chance that luck takes any pair past this
    # threshold is at most _FALSE_CIRCLE_CHANCE.
    enough = 2 * math.log(2 * max(len(pairs), 1) / _FALSE_CIRCLE_CHANCE)
    clear = {}
    for tally in pairs:
        wins, losses = tally.score.wins, tally.score.losses
        if (evidence := (wins - losses) ** 2 / max(wins + losses, 1) / tally.score.design_effect) > enough:
            clear[tally.pair if wins > losses else tally.swapped().pair] = evidence
    return clear
