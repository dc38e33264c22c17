"""The interface that every game implements, and the forward model that bots get from it.

A state is the JSON object that goes over the wire, and is never changed in place. Each has a
`phase` and a `to_move`, and is one of three kinds:

- a decision: `to_move` is a seat, which picks one of `legal(state)`;
- a throw: `to_move` is None, and `throw(state)` says which dice are in the air;
- the end: `to_move` is None and `phase` is "over".
"""

from abc import ABC, abstractmethod
from array import array
from bisect import bisect
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate, combinations_with_replacement
from math import comb, factorial, floor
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

_MOST_LISTED = 500  # A playout throws dice one by one if they have more results than this.


class Throw(NamedTuple):
    """A throw of some identical dice by one seat. The order of the dice does not matter."""

    seat: int
    dice: int = 1
    faces: tuple[int, ...] = (1, 2, 3, 4, 5, 6)

    def odds(self) -> Sequence[tuple[float, tuple[int, ...]]]:
        """Return the probability of each distinct result, with its faces lowest first."""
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


@lru_cache(maxsize=256)
def _wheel(throw: Throw) -> tuple[list[tuple[int, ...]], list[float]] | None:
    """Return a throw's results and the points from 0 to 1 that divide them, or None if there are too many."""
    if comb(len(set(throw.faces)) + throw.dice - 1, throw.dice) > _MOST_LISTED:
        return None
    odds = throw.odds()
    return [faces for _, faces in odds], list(accumulate(chance for chance, _ in odds[:-1]))


def _thrown(throw: Throw, rng: Random) -> list[int]:
    """Throw each die at random, and return the faces, lowest first."""
    _, dice, faces = throw
    thrown = []
    for _ in range(dice):
        thrown.append(faces[floor(rng.random() * len(faces))])
    thrown.sort()
    return thrown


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
    public_bots: ClassVar[bool] = False  # If true, the site publishes the source of `greedy` and `expert`.

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        if "encode" in vars(cls) and "encode_array" not in vars(cls):
            # The inherited `encode_array` would give the parent's numbers.
            cls.encode_array = Game.encode_array  # type: ignore[method-assign]

    def __init__(self, options: Mapping[str, Any] | None = None) -> None:
        self.options = resolve(self.name, self.declared_options, options or {})

    # Every game implements these methods.

    @abstractmethod
    def start(self) -> State:
        """Return the first state, before any die is thrown."""

    @abstractmethod
    def legal(self, state: State) -> list[Action]:
        """Return the legal actions at a decision.

        The list is never empty, and is always in the same order.
        """

    @abstractmethod
    def apply(self, state: State, action: Action) -> Step:
        """Play an action, and return the next state and its events. For speed, legality is not checked."""

    @abstractmethod
    def throw(self, state: State) -> Throw:
        """Return the dice that must be thrown in a state that awaits a throw."""

    @abstractmethod
    def land(self, state: State, faces: Sequence[int]) -> Step:
        """Return the next state and its events, given that the throw shows `faces`, lowest first."""

    @abstractmethod
    def winner(self, state: State) -> int | None:
        """Return the seat that won a finished game, or None for a draw."""

    @abstractmethod
    def describe(self, event: Event, names: Sequence[str]) -> str:
        """Describe an event in one sentence. The event may be whole, or as `view_event` returned it."""

    # A game that has a new random board each time overrides these methods.

    def setup(self, below: Callable[[int], int]) -> Self:
        """Return the rules for one game. `below(n)` draws a whole number under n, for n up to 256."""
        return self

    @property
    def rules(self) -> dict[str, Any]:
        """The rules that a bot is told at the start: the options, and whatever follows from them."""
        return self.options

    # A game with hidden information overrides these methods.

    def view(self, state: State, seat: int) -> State:
        """Return the part of a state that a seat may know."""
        return state

    def view_event(self, event: Event, seat: int) -> Event:
        """Return the part of an event that a seat may know."""
        return event

    def sample(self, view: State, rng: Random) -> State:
        """Return a whole state that fits a seat's view, with the hidden parts drawn at random."""
        return view

    # These optional methods give people a picture and better words, and give PettingZoo its tensors.

    def picture(self, view: State) -> str:
        """Draw a state as lines of plain text."""
        return "\n".join(f"{key}: {value}" for key, value in view.items())

    def narrate(self, before: State, event: Event, names: Sequence[str]) -> str:
        """Describe an event as `describe` does, with the help of the state or view in which it happened."""
        return self.describe(event, names)

    def name_action(self, view: State, action: Action) -> str:
        """Name a legal action in words, such as "keep the whole line".

        Return "" to have its JSON used instead.
        """
        return ""

    def every_action(self) -> list[Action]:
        """List every action that can be legal under these options, whatever board `setup` draws."""
        raise NotImplementedError(f"{self.name} has no tensor encoding")

    def encode(self, view: State, seat: int) -> list[float]:
        """Encode a seat's view as numbers from 0 to 1. How many there are depends only on the options."""
        raise NotImplementedError(f"{self.name} has no tensor encoding")

    def encode_array(self, view: State, seat: int) -> "array[float]":
        """Return the numbers of `encode` as an array of doubles, which a game may build in a quicker way."""
        return array("d", self.encode(view, seat))

    # This optional method lets the arena measure luck and review games.

    def evaluator(self, cache: "Path | None" = None) -> "Evaluator | None":
        """Return the game's evaluator, or None. It may keep what is slow to work out in the folder `cache`.

        This is called for each game, after `setup`. Import the evaluator's module inside this method, because
        every SDK bot loads the game as it starts.
        """
        return None

    # The methods below are the forward model, with which bots look ahead.

    @classmethod
    def from_rules(cls, rules: Mapping[str, Any]) -> Self:
        """Build the game that the `rules` of a `start` message describe."""
        return cls({option.name: rules[option.name] for option in cls.declared_options})

    def after(self, state: State, action: Action) -> State:
        """Return the state that an action leads to. Raise ValueError if the action is not legal."""
        return self.apply(state, self.checked(state, action))[0]

    def checked(self, state: State, action: Action) -> Action:
        """Return the entry of `legal` that matches an action as the referee would, or raise ValueError."""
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
        """Return the probability and next state of each result of a throw.

        That state may await another throw.
        """
        return [(chance, self.land(state, faces)[0]) for chance, faces in self.throw(state).odds()]

    def roll(self, state: State, rng: Random) -> State:
        """Throw dice at random until the next decision or the end of the game, and return that state."""
        while self.is_throw(state):
            state = self.land(state, _thrown(self.throw(state), rng))[0]
        return state

    def playout(self, state: State, rng: Random) -> State:
        """Finish a game from a whole state, with random dice and actions, and return its last state."""
        random = rng.random
        while True:
            if state["to_move"] is not None:
                legal = self.legal(state)
                state = self.apply(state, legal[floor(random() * len(legal))])[0]
            elif state["phase"] == "over":
                return state
            elif wheel := _wheel(throw := self.throw(state)):
                results, divides = wheel
                state = self.land(state, results[bisect(divides, random())])[0]
            else:
                state = self.land(state, _thrown(throw, rng))[0]
