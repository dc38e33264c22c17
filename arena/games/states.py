"""Reads the state of any game, as a key for a cache or as named numbers."""

from collections import Counter
from collections.abc import Hashable
from functools import lru_cache
from typing import Any


def state_key(state: Any) -> Hashable:
    """Return a hashable key for a state or an action. Equal states have equal keys."""
    if isinstance(state, dict):
        return frozenset((name, state_key(value)) for name, value in state.items())
    return tuple(map(state_key, state)) if isinstance(state, list | tuple) else state


def state_numbers(state: Any) -> dict[str, float]:
    """Return a state's contents as numbers, each named by its path, such as `.scores.0`.

    A word, or None, gives a 1 under a name such as `.phase=bid`. A list of words also gives the count of
    each, under a name such as `.line#tank`.
    """
    numbers: dict[str, float] = {}
    _gather(state, "", numbers)
    return numbers


def _gather(container: Any, path: str, numbers: dict[str, float]) -> None:
    is_dict = isinstance(container, dict)
    if not is_dict and len(container) > 8 and {int, float}.issuperset(map(type, container)):  # for speed
        numbers.update(zip(_names(path, len(container)), container, strict=True))
        return
    for name, value in container.items() if is_dict else enumerate(container):
        if isinstance(value, (int, float)):
            numbers[f"{path}.{name}"] = value
        elif isinstance(value, (dict, list, tuple)):
            _gather(value, f"{path}.{name}", numbers)
        else:
            numbers[f"{path}.{name}={value}"] = 1
    if not is_dict and container and isinstance(container[0], str):
        for word, count in Counter(map(str, container)).items():
            numbers[f"{path}#{word}"] = count


@lru_cache(maxsize=256)
def _names(path: str, length: int) -> list[str]:
    return [f"{path}.{place}" for place in range(length)]
