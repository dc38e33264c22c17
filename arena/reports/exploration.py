"""Searches any game for an example of each kind of step that its rules allow, however rare.

Random games alone seldom reach a limit on turns, or a rule that needs several unlikely things at once. So
half of the effort goes into random play from positions that showed something new: a kind of step, or a value
of one of the state's numbers. A counter, such as the number of turns, is thus followed up to its limit.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from random import Random
from typing import Any, NamedTuple

from arena.games import Event, Game, State, Step
from arena.games.dice import secret_from_seed
from arena.games.table import Table

SEARCH_STEPS = 300_000  # a count and not a time, so that every machine finds the same examples

# An outline has some of the keys of a state or an event, with their values.
Outline = tuple[tuple[str, Any], ...]
Leaders = tuple[int, ...]  # For each pair of numbers in a state, this is 1, 0 or -1, as the first compares.
Number = tuple[str, int]  # This is a whole number in a state, with the key that it lies under.
_KEPT_TYPES = {str, bool, type(None)}


class StepKind(NamedTuple):
    """A kind of action or throw. Two steps are of one kind if they differ only in their numbers."""

    phase: str
    flags: Outline  # the state's values that are true, false or null
    seat: int
    dice: int  # 0 for an action
    events: tuple[Outline, ...]
    next_phase: str
    winner: int | None  # if the step ends the game

    @property
    def event_names(self) -> tuple[str, ...]:
        """The names of the step's events: the `type` of each or, if it has none, its keys."""
        return tuple(str(event.get("type") or "+".join(event)) for event in map(dict, self.events))

    @property
    def ending(self) -> tuple[object, ...] | None:
        """A key that is equal for steps that end the game in the same way, or None if the game goes on."""
        if self.next_phase != "over":
            return None
        return self.phase, self.flags, self.event_names, self.winner


class StepExample(NamedTuple):
    """One step of a game, as its states before and after, with the rules that the game was played under."""

    game: Game
    before: State
    after: State


def find_examples(game: Game) -> dict[StepKind, StepExample]:
    """Search a game for every kind of action and throw, and return the first example of each.

    The result is the same each time.
    """
    search = _Search()
    for seed in count():
        rules = Table(game, secret_from_seed(seed)).game
        began = search.steps
        search.play_out(rules, rules.start())
        search.revisit(search.steps - began)
        if search.steps >= SEARCH_STEPS:
            break
    return search.examples


class _Search:
    def __init__(self) -> None:
        self.examples: dict[StepKind, StepExample] = {}
        self.steps = 0
        self._rng = Random(0)
        self._numbers_seen: dict[Leaders, set[Number]] = defaultdict(set)
        # A heap of positions to play from again. The least explored comes first and, of those, the newest.
        self._starts: list[tuple[int, int, Game, State]] = []

    def play_out(self, game: Game, state: State) -> None:
        """Play at random from `state` to the end, keeping new kinds of step and new positions to revisit."""
        self.steps += 1  # counted even if the game is over already, so that `revisit` ends
        while not game.is_over(state):
            step = self._random_step(game, state)
            if _kind(game, state, step) not in self.examples:
                self._try_every_step(game, state)
            state = step[0]
            if not game.is_over(state) and self._note_numbers(state):
                self._keep(game, state)
            self.steps += 1

    def revisit(self, steps: int) -> None:
        """Spend about `steps` steps on random play from the positions that showed something new."""
        until = self.steps + steps
        while self._starts and self.steps < until:
            spent, age, game, state = heapq.heappop(self._starts)
            began = self.steps
            self.play_out(game, state)
            heapq.heappush(self._starts, (spent + self.steps - began, age, game, state))

    def _note_numbers(self, state: State) -> bool:
        """Remember a state's numbers, and say whether any is new."""
        leaders, numbers = _facts(state)
        seen = self._numbers_seen[leaders]
        known = len(seen)
        seen.update(numbers)
        return len(seen) > known

    def _try_every_step(self, game: Game, state: State) -> None:
        for step in _every_step(game, state):
            self.steps += 1
            if (kind := _kind(game, state, step)) not in self.examples:
                self.examples[kind] = StepExample(game, state, step[0])
                self._keep(game, step[0])

    def _keep(self, game: Game, state: State) -> None:
        if not game.is_over(state):
            findings = len(self.examples) + sum(map(len, self._numbers_seen.values()))
            heapq.heappush(self._starts, (0, -findings, game, state))

    def _random_step(self, game: Game, state: State) -> Step:
        if not game.is_throw(state):
            return game.apply(state, self._rng.choice(game.legal(state)))
        _, dice, faces = game.throw(state)
        return game.land(state, sorted(self._rng.choices(faces, k=dice)))


def _every_step(game: Game, state: State) -> Iterator[Step]:
    if game.is_throw(state):
        return (game.land(state, faces) for _, faces in game.throw(state).odds())
    return (game.apply(state, action) for action in game.legal(state))


def _kind(game: Game, state: State, step: Step) -> StepKind:
    after, events = step
    seat, dice = game.throw(state)[:2] if game.is_throw(state) else (state["to_move"], 0)
    winner = game.winner(after) if game.is_over(after) else None
    outlines = tuple(map(_outline, events))
    return StepKind(state["phase"], _flags(state), seat, dice, outlines, after["phase"], winner)


def _flags(state: State) -> Outline:
    flags: list[tuple[str, Any]] = []
    for key, value in state.items():
        if value is None or type(value) is bool:
            flags.append((key, value))
        elif isinstance(value, dict):
            flags += _flags(value)
    return tuple(flags)


def _outline(event: Event) -> Outline:
    """Return an event's keys and values, with its numbers and lists left blank."""
    return tuple([(key, value if type(value) in _KEPT_TYPES else "") for key, value in event.items()])


def _facts(state: State) -> tuple[Leaders, list[Number]]:
    """Return the features by which the search tells that a state is new: who is ahead, and its numbers.

    A number is new if it has not been seen with those leaders, so that a limit is reached with every result.
    """
    leaders = []
    for value in state.values():
        if isinstance(value, list) and len(value) == 2 and type(value[0]) is type(value[1]) is int:
            leaders.append((value[0] > value[1]) - (value[0] < value[1]))
    return tuple(leaders), _numbers(state)


def _numbers(state: State) -> list[Number]:
    """Return the whole numbers in a state, each with the key that it lies under."""
    numbers = []
    for key, value in state.items():
        if type(value) is int:
            numbers.append((key, value))
        elif isinstance(value, list):
            for part in value:
                if type(part) is int:
                    numbers.append((key, part))
        elif isinstance(value, dict):
            numbers += _numbers(value)
    return numbers
