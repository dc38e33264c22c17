"""Plain words for the sizes of luck and mistakes, and for actions. A point is 1% of win chance."""

from typing import Any

from arena.games import Action

# The thresholds are GNU Backgammon's.
_MISTAKES = ((0.06, "very bad"), (0.03, "bad"), (0.015, "doubtful"))
_LUCK = ((0.30, "very lucky"), (0.15, "lucky"))


def mistake_size(cost: float) -> str:
    """Empty if it is too small to call a mistake."""
    return next((word for least, word in _MISTAKES if cost >= least), "")


def luck_size(luck: float) -> str:
    """Empty for an ordinary throw."""
    word = next((word for least, word in _LUCK if abs(luck) >= least), "")
    return word.replace("lucky", "unlucky") if luck < 0 else word


def points(chance: float) -> str:
    figure = f"{100 * chance:z.1f}" if abs(chance) < 0.0995 else f"{100 * chance:.0f}"
    return f"{figure} points"


def phrase(action: Action) -> str:
    """An action of any game, such as "attack 5 with 1 4"."""

    def words(value: Any) -> str:
        return " ".join(map(words, value)) or "nothing" if isinstance(value, list) else str(value)

    parts = (key if value is True else f"{key} {words(value)}" for key, value in action.items())
    return " ".join(parts).lower()


def plain(typed: str) -> str:
    """Words as `phrase` would have them."""
    return " ".join(typed.lower().split())
