"""Plain words for the sizes of luck and mistakes. A point is 1% of win chance."""

from arena.records.record import Decision

# The thresholds are GNU Backgammon's.
LEAST_MISTAKE = 0.015
_MISTAKES = ((0.06, "very bad"), (0.03, "bad"), (LEAST_MISTAKE, "doubtful"))
_LUCK = ((0.30, "very lucky"), (0.15, "lucky"))


def mistake_size(cost: float) -> str:
    """Return the word for a mistake of this cost, or "" if the cost is too small to have one."""
    return next((word for least, word in _MISTAKES if cost >= least), "")


def luck_size(luck: float) -> str:
    """Return the word for a throw with this much luck, or "" for an ordinary throw."""
    word = next((word for least, word in _LUCK if abs(luck) >= least), "")
    return word.replace("lucky", "unlucky") if luck < 0 else word


def points(chance: float) -> str:
    figure = f"{100 * chance:z.1f}" if abs(chance) < 0.0995 else f"{100 * chance:.0f}"
    return f"{figure} points"


def cost_in_words(mistake: Decision) -> str:
    """Give a mistake's cost with its error, such as "4.2 ± 1.1 points" or "exactly 22 points"."""
    if not mistake.error:
        return f"exactly {points(mistake.cost)}"
    return points(mistake.cost).replace(" ", f" ± {100 * mistake.error:.1f} ")


def plain(typed: str) -> str:
    """Lower the case and tidy the spaces of a typed move, so that it can be matched to an action's name."""
    return " ".join(typed.lower().split())
