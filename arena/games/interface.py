"""What every game provides, and the forward model that follows from it.

A state is the JSON object that goes over the wire, and is never changed in place. Each has a
`phase` and a `to_move`, and is one of three kinds:

- a decision: `to_move` is a seat, which picks one of `legal(state)`;
- a throw: `to_move` is None, and `throw(state)` says which dice are in the air;
- the end: `to_move` is None and `phase` is "over".
"""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import combinations_with_replacement
from math import factorial
from random import Random
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

from arena.games.actions import place_in
from arena.games.options import Option, resolve

if TYPE_CHECKING:
    from pathlib import Path

    from arena.games.evaluator import Evaluator

State = dict[str, Any]
Action = dict[str, Any]
Event = dict[str, Any]
Step = tuple[State, list[Event]]


class Throw(NamedTuple):
    """One seat throws some identical dice at once, so their order means nothing."""

    seat: int
    dice: int = 1
    faces: tuple[int, ...] = (1, 2, 3, 4, 5, 6)

    def odds(self) -> Sequence[tuple[float, tuple[int, ...]]]:
        """Each distinct result, lowest face first, with its probability."""
        return _odds(self.dice, self.faces)


@lru_cache(maxsize=256)
def _odds(dice: int, faces: tuple[int, ...]) -> tuple[tuple[float, tuple[int, ...]], ...]:
    results = []
    for result in combinations_with_replacement(sorted(set(faces)), dice):
        ways = factorial(dice)
        for face, times in Counter(result).items():
            ways = ways * faces.count(face) ** times // factorial(times)
        results.append((ways / len(faces) ** dice, result))
    return tuple(results)


class Game(ABC):
    """The rules of a two-seat game, with one set of options.

    Stored games are replayed from their dice and action indices. So a change to the rules, to
    the order of `legal` or to the throws is a new `version`, and the old class stays.
    """

    name: ClassVar[str]
    version: ClassVar[int]
    title: ClassVar[str]
    summary: ClassVar[str]
    declared_options: ClassVar[Sequence[Option]] = ()

    def __init__(self, options: Mapping[str, Any] | None = None) -> None:
        self.options = resolve(self.name, self.declared_options, options or {})

    # A game writes these.

    @abstractmethod
    def start(self) -> State:
        """The state before anything is thrown."""

    @abstractmethod
    def legal(self, state: State) -> list[Action]:
        """The choices at a decision: never empty, always in the same order."""

    @abstractmethod
    def apply(self, state: State, action: Action) -> Step:
        """The next state and what happened. For speed, it trusts that the action is legal."""

    @abstractmethod
    def throw(self, state: State) -> Throw:
        """The dice that a throw state waits for."""

    @abstractmethod
    def land(self, state: State, faces: Sequence[int]) -> Step:
        """The next state and what happened, once those dice show `faces`, lowest first."""

    @abstractmethod
    def winner(self, state: State) -> int | None:
        """The seat that won a finished game, or None for a draw."""

    @abstractmethod
    def describe(self, event: Event, names: Sequence[str]) -> str:
        """One sentence for an event, whole or as a seat saw it."""

    # A game that draws its board anew for each game writes these.

    def setup(self, below: Callable[[int], int]) -> Self:
        """The rules for one game. `below(n)` draws a whole number under n, for n up to 256."""
        return self

    @property
    def rules(self) -> dict[str, Any]:
        """What a bot is told at the start: the options, and whatever follows from them."""
        return self.options

    # A game that hides something writes these.

    def view(self, state: State, seat: int) -> State:
        """All that a seat may know of a state."""
        return state

    def view_event(self, event: Event, seat: int) -> Event:
        """All that a seat may know of an event."""
        return event

    def sample(self, view: State, rng: Random) -> State:
        """A whole state that fits a view, with what is hidden drawn at random."""
        return view

    # Optional: a picture and better words for people, and tensors for PettingZoo.

    def picture(self, view: State) -> str:
        """A state as lines of plain text."""
        return "\n".join(f"{key}: {value}" for key, value in view.items())

    def narrate(self, before: State, event: Event, names: Sequence[str]) -> str:
        """Like `describe`, for a teller who also has the state or view that the event happened in."""
        return self.describe(event, names)

    def name_action(self, view: State, action: Action) -> str:
        """A legal action as advice, such as "keep the whole line". If it is empty, its JSON is read out."""
        return ""

    def every_action(self) -> list[Action]:
        """Each action that can be legal under these options, whatever `setup` draws."""
        raise NotImplementedError(f"{self.name} has no tensor encoding")

    def encode(self, view: State, seat: int) -> list[float]:
        """A view as numbers from 0 to 1. The options alone settle how many."""
        raise NotImplementedError(f"{self.name} has no tensor encoding")

    # Optional: a judge of positions, for luck and for reviews.

    def evaluator(self, cache: "Path | None" = None) -> "Evaluator | None":
        """Called for each game, after `setup`. What is slow to work out may be kept in the folder `cache`.

        Import the evaluator's module here, and not above: every SDK bot loads the game as it starts.
        """
        return None

    # The forward model, for bots.

    @classmethod
    def from_rules(cls, rules: Mapping[str, Any]) -> Self:
        """The game that a `start` message describes."""
        return cls({option.name: rules[option.name] for option in cls.declared_options})

    def after(self, state: State, action: Action) -> State:
        """The state that an action leads to. Raises ValueError unless the action is legal."""
        return self.apply(state, self.checked(state, action))[0]

    def checked(self, state: State, action: Action) -> Action:
        """An action as `legal` spells it, matched as the referee would. Raises ValueError if none is."""
        legal = [] if state["to_move"] is None else self.legal(state)
        try:
            return legal[place_in(legal, action)]
        except ValueError:
            raise ValueError(f"{action} is not legal: it is not one of {legal}") from None

    def is_over(self, state: State) -> bool:
        return bool(state["phase"] == "over")

    def is_throw(self, state: State) -> bool:
        return state["to_move"] is None and state["phase"] != "over"

    def outcomes(self, state: State) -> list[tuple[float, State]]:
        """Where a throw may lead, with the probabilities. An outcome may be another throw."""
        return [(chance, self.land(state, faces)[0]) for chance, faces in self.throw(state).odds()]

    def roll(self, state: State, rng: Random) -> State:
        """Throws whatever dice are due, up to the next decision or the end."""
        while self.is_throw(state):
            _, dice, faces = self.throw(state)
            state = self.land(state, sorted(rng.choices(faces, k=dice)))[0]
        return state
