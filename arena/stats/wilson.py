"""Wilson's interval. The site runs this file in the browser, so it needs only the standard library."""

import math

Z_95 = 1.959964  # 95% of a normal distribution lies within this many standard deviations


def wilson(share: float, games: float) -> tuple[float, float]:
    """Return Wilson's 95% interval for a share of the points over some number of games."""
    pull = Z_95**2 / games
    middle = (share + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return middle - reach if share > 0 else 0.0, middle + reach if share < 1 else 1.0
