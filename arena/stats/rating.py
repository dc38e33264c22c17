"""The TrueSkill model, fitted to a whole history at once. docs/ratings.md says how and why."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import trueskill
from numpy.typing import ArrayLike, NDArray

from arena.stats.score import Tally, merged

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

PRIOR_MU: float = trueskill.MU
PRIOR_SIGMA: float = trueskill.SIGMA
BETA: float = trueskill.BETA
_GAME_VARIANCE = 2 * BETA**2
_MOST_ROUNDS = 500
_SETTLED = 1e-6
_FAR = 30.0  # Much beyond this many standard deviations, the normal tail is 0 as a float.
_MODEL = trueskill.TrueSkill(tau=0)


class Fit(NamedTuple):
    """The fitted skills of bots numbered from 0, as a joint normal distribution."""

    mu: Floats
    covariance: Floats
    information: Floats  # each bot's precision minus the prior's, so 0 for a bot with no games
    draw_margin: float

    def gap_sigma(self) -> Floats:
        """Return, for every two bots, the standard deviation of the difference in their skills."""
        variance = np.diag(self.covariance)
        return np.sqrt(np.maximum(variance[:, None] + variance[None, :] - 2 * self.covariance, 0))

    def sigma_within(self, field: list[int]) -> Floats:
        """Return the sigma that leaderboards show for each bot in `field`.

        It is the standard deviation of the bot's skill minus the mean skill of those bots. The mean is
        weighted by information, or one bot that always loses would blur everyone.
        """
        weights = self.information[field] / self.information[field].sum()
        covariance = self.covariance[np.ix_(field, field)]
        with_mean = covariance @ weights
        variance: Floats = np.diag(covariance) - 2 * with_mean + weights @ with_mean
        return np.sqrt(np.maximum(variance, 0))

    def win_chances(self, bots: Ints, others: Ints) -> Floats:
        """Return the expected score, from 0 to 1, of each of `bots` against the matching one of `others`."""
        cov, margin = self.covariance, self.draw_margin
        spread = np.sqrt(_GAME_VARIANCE + cov[bots, bots] + cov[others, others] - 2 * cov[bots, others])
        gap = self.mu[bots] - self.mu[others]
        return (_cdf((gap - margin) / spread) + _cdf((gap + margin) / spread)) / 2

    def win_chance(self, bot: int, other: int) -> float:
        return float(self.win_chances(np.array([bot]), np.array([other]))[0])


def fit(bots: int, tallies: Iterable[Tally]) -> Fit:
    """Fit the skills of the bots numbered from 0 to `bots` - 1 to their results.

    Each tally's counts are divided by its design effect, so that correlated games count for less.
    """
    pairs = merged(tallies)
    counts = np.array([tally.score.counts for tally in pairs]).reshape(-1, 3)
    effects = np.array([tally.score.design_effect for tally in pairs])
    return fit_counts(bots, [tally.pair for tally in pairs], counts / effects[:, None])


def fit_counts(bots: int, pairs: ArrayLike, counts: ArrayLike) -> Fit:
    """Fit skills by expectation propagation, with one Gaussian site on the gap for each pair and outcome.

    `counts` has each pair's wins, draws and losses, which need not be whole.
    """
    first, second = np.array(pairs, np.int64).reshape(-1, 2).T
    wins, draws, losses = np.array(counts, np.float64).reshape(-1, 3).T
    draw_share = min(max(draws.sum() / max((wins + draws + losses).sum(), 1), 0.001), 0.5)
    margin = float(trueskill.calc_draw_margin(draw_share, 2, _MODEL))

    copies = np.concatenate([wins, losses, draws])
    seen = copies > 0
    winner = np.concatenate([first, second, first])[seen]
    loser = np.concatenate([second, first, second])[seen]
    drawn = np.repeat([False, False, True], len(first))[seen]
    copies = copies[seen]

    def posterior(precision: Floats, pull: Floats) -> Fit:
        links = np.bincount(winner * bots + loser, copies * precision, bots * bots).reshape(bots, bots)
        links = links + links.T
        information = links.sum(axis=1).astype(np.float64)
        covariance = np.linalg.inv(np.diag(information + PRIOR_SIGMA**-2) - links)
        net_pull = np.bincount(winner, copies * pull, bots) - np.bincount(loser, copies * pull, bots)
        return Fit(PRIOR_MU + covariance @ net_pull, covariance, information, margin)

    precision, pull = np.zeros(len(copies)), np.zeros(len(copies))
    result = posterior(precision, pull)
    for _ in range(_MOST_ROUNDS if len(copies) else 0):
        cov = result.covariance
        variance = cov[winner, winner] + cov[loser, loser] - 2 * cov[winner, loser]
        # The cavity is the belief about each gap with one copy of its site taken out.
        cavity_variance = 1 / (1 / variance - precision)
        cavity_mean = ((result.mu[winner] - result.mu[loser]) / variance - pull) * cavity_variance
        spread = np.sqrt(cavity_variance + _GAME_VARIANCE)
        v, w = corrections(cavity_mean / spread, margin / spread, drawn)
        matched = w / (spread**2 - w * cavity_variance)
        matched_pull = matched * cavity_mean + v / spread * (1 + matched * cavity_variance)
        precision, pull = (precision + matched) / 2, (pull + matched_pull) / 2
        before, result = result, posterior(precision, pull)
        moved = np.abs(result.mu - before.mu).max() + np.abs(result.covariance - before.covariance).max()
        if moved < _SETTLED:
            break
    return result


def corrections(gap: Floats, margin: Floats, drawn: NDArray[np.bool_]) -> tuple[Floats, Floats]:
    """Compute TrueSkill's `v` and `w` functions over arrays, with finite results for any upset.

    They are tested against the trueskill package, which takes one number at a time and raises an error in the
    far tail.
    """
    v, w = np.empty_like(gap), np.empty_like(gap)
    won = ~drawn
    lead = np.maximum(gap[won] - margin[won], -_FAR)
    v[won] = _pdf(lead) / _cdf(lead)
    w[won] = v[won] * (v[won] + lead)
    apart = np.minimum(np.abs(gap[drawn]), _FAR)
    high, low = margin[drawn] - apart, -margin[drawn] - apart
    mass = _cdf(high) - _cdf(low)
    towards = (_pdf(low) - _pdf(high)) / mass
    v[drawn] = np.sign(gap[drawn]) * towards
    w[drawn] = towards**2 + (high * _pdf(high) - low * _pdf(low)) / mass
    return v, np.clip(w, 1e-300, 1)


def _cdf(x: Floats) -> Floats:
    return np.fromiter(map(math.erfc, (x / -math.sqrt(2)).tolist()), np.float64, len(x)) / 2


def _pdf(x: Floats) -> Floats:
    return np.exp(-(x**2) / 2) / math.sqrt(2 * math.pi)
