"""Chooses the ladder's pairings, by how uncertain the order of each pair of bots is.

Fitted values are rounded before use, so that every machine makes the same choices.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from arena.stats.ranking import connected
from arena.stats.rating import Fit, Floats, fit
from arena.stats.score import Tally
from arena.stats.wilson import Z_95

EQUAL_GAP = 0.3  # Bots closer than this in skill count as equal: the better one scores 52%.
# Stricter than the leaderboard, as the ladder tests after every round and might stop at a lucky streak.
APART_SIGMAS = 3


def ratings(fitted: Fit) -> list[float]:
    """Return each bot's conservative rating, mu - 3 sigma."""
    everyone = list(range(len(fitted.mu)))
    if not fitted.information.any():
        return [0.0 for _ in everyone]
    return [round(points, 3) for points in (fitted.mu - 3 * fitted.sigma_within(everyone)).tolist()]


def uncertainties(bots: int, tallies: Sequence[Tally]) -> Floats:
    """Return a matrix that scores each pair of bots by how much further games would help to order them.

    Only the scores' relative sizes matter. All are 0 once the ranking is settled.
    """
    fitted = fit(bots, tallies)
    order = sorted(range(bots), key=ratings(fitted).__getitem__, reverse=True)
    place = np.argsort(order)
    group = np.zeros(bots)
    for number, members in enumerate(connected(bots, tallies)):
        group[members] = number

    mu, sigma = fitted.mu.round(4), np.maximum(fitted.gap_sigma().round(4), 1e-4)
    # For each pair, the lead in skill of the bot that is ranked higher.
    lead = (mu[:, None] - mu[None, :]) * np.sign(place[None, :] - place[:, None])
    told_apart = (lead > APART_SIGMAS * sigma) & (group[:, None] == group[None, :])
    equal = np.abs(lead) + Z_95 * sigma < EQUAL_GAP
    in_doubt = ~told_apart & ~equal
    if not any(in_doubt[pair] for pair in pairwise(order)):
        return np.zeros((bots, bots))
    # Games tell most where the gap is uncertain and either bot could be the better.
    worth: Floats = np.triu(in_doubt * sigma / (1 + (lead / sigma) ** 2), 1)
    return worth


def choose(worth: Floats, room: Sequence[int], size: int) -> list[tuple[int, int]]:
    """Choose up to `size` pairs of bots for a ladder's round, with each bot in at most `room[bot]` of them.

    `worth` is the matrix from `uncertainties`, and the pairs that score highest in it are chosen first.
    """
    chosen = []
    load = np.zeros(len(room))
    free = load < room
    left = worth * np.outer(free, free)
    for _ in range(size):
        first, second = divmod(int(left.argmax()), len(room))
        if not left[first, second]:
            break
        chosen.append((first, second))
        load[[first, second]] += 1
        free = load < room
        # A bot's games in one round tell partly the same thing, so each is worth less than the last.
        for bot in (first, second):
            left[bot] = worth[bot] * (free & free[bot]) / (1 + load[bot] + load)
            left[:, bot] = worth[:, bot] * (free & free[bot]) / (1 + load[bot] + load)
    return chosen
