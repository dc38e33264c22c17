"""Compares actions by their JSON values, and puts them in words."""

from collections.abc import Sequence
from typing import Any


def place_in(legal: Sequence[Any], action: Any) -> int:
    """Return the index of `action` in `legal`, or raise ValueError.

    The order of keys and lists is ignored.
    """
    try:
        index = legal.index(action)  # An exact match comes first, in case a game tells two orders apart.
    except ValueError:
        pass
    else:
        found = legal[index]
        if found is action or repr(found) == repr(action) or meaning(found) == meaning(action):
            return index
    return [meaning(choice) for choice in legal].index(meaning(action))


def meaning(value: Any) -> str:
    """Return a canonical text for an action, which is equal for equal actions.

    Unlike ==, it tells true from 1.
    """
    if hasattr(value, "tolist"):  # The value comes from numpy.
        value = value.tolist()
    if isinstance(value, dict):
        return "{" + ",".join(sorted(f"{key!r}:{meaning(item)}" for key, item in value.items())) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(sorted(map(meaning, value))) + "]"
    return repr(int(value) if isinstance(value, float) and value.is_integer() else value)


def phrase(action: dict[str, Any]) -> str:
    """Name an action of any game in words, such as "attack 5 with 1 4"."""

    def words(value: Any) -> str:
        return " ".join(map(words, value)) or "nothing" if isinstance(value, list) else str(value)

    parts = (key if value is True else f"{key} {words(value)}" for key, value in action.items())
    return " ".join(parts).lower()


class Numbering:
    """A mapping from each action to its index in a list. Lookups are cached, because matching is slow."""

    def __init__(self, actions: Sequence[Any]) -> None:
        self._actions = actions
        self._numbers = {repr(action): number for number, action in enumerate(actions)}
        # `actions` keeps these objects alive, so no other object can have one of their ids.
        self._by_identity = {id(action): number for number, action in enumerate(actions)}

    def __len__(self) -> int:
        return len(self._actions)

    def __getitem__(self, action: Any) -> int:
        if (spelt := repr(action)) not in self._numbers:
            self._numbers[spelt] = place_in(self._actions, action)
        return self._numbers[spelt]

    def of_all(self, actions: Sequence[Any]) -> list[int]:
        """Return each action's index. It is quickest for the very objects that are in the list."""
        try:
            return list(map(self._by_identity.__getitem__, map(id, actions)))
        except KeyError:
            return [self[action] for action in actions]

    def __reduce__(self) -> tuple[Any, ...]:
        return Numbering, (self._actions,)  # A copy's actions have other ids.
