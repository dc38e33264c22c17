"""Models a bot's score at every setting of its parameters, tried or not, and chooses what to try next.

It is Bayesian optimisation: scikit-learn's Gaussian process for the score, and Thompson sampling for the next
settings. Every game informs the whole surface, so no setting needs many, and no lucky one misleads.
"""

import warnings
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.stats import qmc
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel

from arena.bots.params import Params, Value
from arena.play.tuning.space import Dimension
from arena.stats.rating import Floats

_CANDIDATES = 400  # the number of settings from which a round's are picked
_STEPS = 41  # the number of values that are tried along a parameter
_NEGLIGIBLE = 0.002  # a default is kept if changing it gains less score than this


class Trial(NamedTuple):
    """A setting of the tuned parameters that has been played, and its mean score from 0 to 1."""

    setting: Params
    score: float  # with the luck taken out
    variance: float  # of that score
    forfeited: bool = False


class Estimate(NamedTuple):
    """The score, from 0 to 1, that the fitted model predicts for one value of a parameter."""

    value: Value
    score: float
    error: float  # one standard deviation


def spread_out(space: Sequence[Dimension], count: int, rng: np.random.Generator) -> list[Params]:
    """Return settings that cover each parameter's range evenly, to begin a search with."""
    return _settings(space, qmc.LatinHypercube(len(space), seed=rng).random(count))


class Surface:
    """A model of the bot's score at every setting, fitted to the trials."""

    def __init__(self, space: Sequence[Dimension], trials: Sequence[Trial]) -> None:
        self._space, self._trials = space, trials
        self._tried = self._features([trial.setting for trial in trials])
        scores = np.array([trial.score for trial in trials])
        # Far from all trials, the model expects the mean score of the first, evenly spread settings.
        self._base = float(scores[: max(len(scores) // 4, 4)].mean())
        # Each parameter has its own length scale, which grows long for one that makes no difference.
        lengths = RBF(np.full(self._tried.shape[1], 0.7), (0.08, 30))
        kernel = ConstantKernel(0.1**2, (1e-5, 1)) * lengths + WhiteKernel(0.02**2, (1e-6, 0.25))
        noise = np.array([trial.variance for trial in trials])
        self._model = GaussianProcessRegressor(kernel, alpha=noise, optimizer=_most_probable)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # a length may rightly reach its bound
            self._model.fit(self._tried, scores - self._base)
        self._model.kernel_ = self._model.kernel_.k1  # drop the noise, to predict the true score

    def promising(self, count: int, rng: np.random.Generator) -> list[Params]:
        """Return settings to try next. Each is the best on one surface drawn at random from the model."""
        leaders = [self._trials[at].setting for at in np.argsort(-self._model.predict(self._tried))[:10]]
        centres = np.array([[one.share_of(setting[one.name]) for one in self._space] for setting in leaders])
        points = centres[rng.integers(len(centres), size=_CANDIDATES)]
        points += rng.normal(size=points.shape) * rng.choice([0.05, 0.15, 0.3], size=(_CANDIDATES, 1))
        points = np.where(rng.random(points.shape) < 0.15, rng.random(points.shape), points)
        candidates = _settings(self._space, points.clip(0, 1))
        mean, covariance = self._model.predict(self._features(candidates), return_cov=True)
        root = np.linalg.cholesky(covariance + 1e-8 * np.eye(_CANDIDATES))
        draws = mean[:, None] + root @ rng.normal(size=(_CANDIDATES, count))
        return [candidates[at] for at in draws.argmax(axis=0)]

    def best(self, defaults: Params) -> Params:
        """Return the setting with the best predicted score, keeping away from settings that forfeited.

        A parameter keeps its value in `defaults` if changing it gains next to nothing.
        """
        best = self._top([trial.setting for trial in self._trials])
        for one in [*self._space] * 3:
            best = self._top([best, *(best | {one.name: value} for value in _along(one))])
        floor = self._worth([best])[0] - _NEGLIGIBLE
        for one in self._space:
            plainer = best | {one.name: defaults[one.name]}
            if one.holds(defaults[one.name]) and self._worth([plainer])[0] >= floor:
                best = plainer
        return best

    def along(self, one: Dimension, setting: Params) -> list[Estimate]:
        """Estimate the score as one parameter varies, while the others stay as in `setting`."""
        values = _along(one)
        features = self._features([setting | {one.name: value} for value in values])
        scores, errors = self._model.predict(features, return_std=True)
        return list(map(Estimate, values, map(float, scores + self._base), map(float, errors)))

    def _top(self, settings: list[Params]) -> Params:
        return settings[int(self._worth(settings).argmax())]

    def _worth(self, settings: list[Params]) -> Floats:
        """Return each setting's expected score, lowered for uncertainty, and far more near a forfeit."""
        features = self._features(settings)
        scores, errors = self._model.predict(features, return_std=True)
        nearest = self._model.kernel_(features, self._tried).argmax(axis=1)
        worth: Floats = scores - errors / 2 - np.array([self._trials[at].forfeited for at in nearest])
        return worth

    def _features(self, settings: Sequence[Params]) -> Floats:
        return np.array([[x for one in self._space for x in one.features(s[one.name])] for s in settings])


def _settings(space: Sequence[Dimension], points: Floats) -> list[Params]:
    return [{one.name: one.at(x) for one, x in zip(space, point, strict=True)} for point in points.tolist()]


def _along(one: Dimension) -> list[Value]:
    return list(dict.fromkeys(one.at(step / (_STEPS - 1)) for step in range(_STEPS)))


def _most_probable(misfit: Callable[[Floats], Any], usual: Floats, bounds: Floats) -> tuple[Floats, float]:
    """Fit the Gaussian process's kernel parameters, as scikit-learn's `optimizer`.

    A prior holds their logarithms near the starting values, `usual`, as a few noisy games can mislead the
    fit.
    """

    def with_prior(logs: Floats) -> tuple[float, Floats]:
        value, slope = misfit(logs)
        return value + ((logs - usual) ** 2).sum() / (2 * 1.5**2), slope + (logs - usual) / 1.5**2

    found = minimize(with_prior, usual, jac=True, bounds=bounds, method="L-BFGS-B", options={"ftol": 1e-4})
    return found.x, found.fun
