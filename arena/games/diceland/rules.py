"""The rules of Diceland. Step numbers are those of docs/games/diceland.md."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import compress
from operator import itemgetter
from typing import TYPE_CHECKING, Any, Self

from arena.errors import ArenaError
from arena.games import Action, Event, Game, Option, State, Step, Throw
from arena.games.diceland import encoding, text
from arena.games.diceland.actions import ATTACK, MOVE, PASS, PLACE, USE, joint_attack
from arena.games.diceland.field import Map, check_hexes, check_map, draw_field, find_neighbours

if TYPE_CHECKING:
    from array import array
    from pathlib import Path

    from arena.games.evaluator import Evaluator

_THROWS = [{dice: Throw(seat, dice) for dice in (1, 2)} for seat in (0, 1)]


class Diceland(Game):
    name = "diceland"
    version = 1
    title = "Diceland"
    summary = "Place your dice on a field of hexagons, then attack until one side holds it."
    public_bots = True
    declared_options = (
        Option("hexes", 18, "Hexagons in the field: an even number from 8 to 36", check_hexes),
        Option("map", None, "One field for every game, as a list of axial coordinates [q, r]", check_map),
    )

    def __init__(self, options: Mapping[str, Any] | None = None) -> None:
        super().__init__(options)
        self.neighbours: list[list[int]] = []
        if field := self.options["map"]:
            hexes = self.options["hexes"]
            if hexes != len(field) and "hexes" in (name.strip().lower() for name in options or ()):
                raise ArenaError(
                    f"The rule option hexes is {hexes}, but map has {len(field)} hexagons. Give only one."
                )
            self._lay(field)

    def setup(self, below: Callable[[int], int]) -> Self:  # step 1
        if self.options["map"]:
            return self
        game = type(self)(self.options)
        game._lay(draw_field(self.options["hexes"], below))
        return game

    def _lay(self, field: Map) -> None:
        self.options |= {"hexes": len(field), "map": field}
        self.neighbours = find_neighbours(field)
        # `seat in self._around[at](owner)` is the quickest way to ask whether a seat has a die on or beside
        # `at`.
        self._around = [itemgetter(at, *beside) for at, beside in enumerate(self.neighbours)]

    @property
    def rules(self) -> dict[str, Any]:
        return {**self.options, "neighbours": self.neighbours or None}

    def start(self) -> State:
        if not self.neighbours:
            raise ArenaError("This game of diceland has no field yet. Give it a map, or use setup's result.")
        return {
            "phase": "deal",
            "to_move": None,
            "first": 0,
            "owner": [None] * self.options["hexes"],
            "pips": [0] * self.options["hexes"],
            "hands": [[], []],
            "attack": None,
            "quiet": 0,
            "pending": {"seat": 0},
        }

    def legal(self, state: State) -> list[Action]:
        phase, seat, owner = state["phase"], state["to_move"], state["owner"]
        if phase == "attack":
            return self._attacks(owner, seat)
        if phase == "move":
            return self._moves(owner, seat, state["attack"])
        if phase == "place":
            return _placements(owner, state["hands"][seat])
        return _choices(state["attack"])

    def apply(self, state: State, action: Action) -> Step:
        state = state.copy()
        phase, seat = state["phase"], state["to_move"]
        if phase == "attack":
            state["phase"], state["to_move"] = "throw", None
            state["pending"] = {"seat": seat, "target": action["attack"], "with": action["with"]}
            return state, []
        if phase == "move":
            return self._move(state, seat, action)
        if phase == "place":
            return _place(state, seat, action["place"], action["at"])
        return self._strike(state, seat, action["on"], action["use"])

    def throw(self, state: State) -> Throw:
        pending = state["pending"]
        seat: int = pending["seat"]
        if state["phase"] == "deal":
            return Throw(seat, self.options["hexes"] // 2 + 2)
        return _THROWS[seat][len(pending["with"])]

    def land(self, state: State, faces: Sequence[int]) -> Step:
        state = state.copy()
        pending = state.pop("pending")
        seat, rolls = pending["seat"], list(faces[::-1])
        if state["phase"] == "deal":
            return _deal(state, seat, rolls)
        state["attack"] = attack = {"target": pending["target"], "with": pending["with"], "rolls": rolls}
        if len(rolls) == 1:
            return self._strike(state, seat, pending["with"][0], rolls[0])
        state["phase"], state["to_move"] = "choose", seat
        return state, [{"type": "combine", "seat": seat, **attack}]

    def winner(self, state: State) -> int | None:
        first, second = zip(*_count(state), strict=True)  # steps 8 and 9
        return None if first == second else int(second > first)

    def _attacks(self, owner: list[int | None], seat: int) -> list[Action]:
        attacks: list[Action] = []
        neighbours, enemy = self.neighbours, 1 - seat
        for target, holder in enumerate(owner):
            if holder is not None and holder == enemy:  # Comparing None with a number is slow.
                attackers: list[int] = []
                for at in neighbours[target]:
                    if owner[at] == seat:
                        attacks.append(ATTACK[target][at])  # step 5
                        for partner in attackers:
                            if partner in neighbours[at]:
                                attacks.append(joint_attack(target, partner, at))  # step 6
                        attackers.append(at)
        return attacks

    def _moves(self, owner: list[int | None], seat: int, attack: dict[str, Any] | None) -> list[Action]:
        """List a seat's moves (step 7). If any leads into contact, the seat must make one that does."""
        moves, forced = [], []
        for at in self._free_dice(owner, seat, attack):
            for to in self.neighbours[at]:
                if owner[to] is None:
                    if 1 - seat in self._around[to](owner):
                        forced.append(MOVE[at][to])
                    else:
                        moves.append(MOVE[at][to])
        return forced or [*moves, PASS]

    def _free_dice(self, owner: list[int | None], seat: int, attack: dict[str, Any] | None) -> Iterator[int]:
        """Yield the hexagons of a seat's dice that can move (step 7).

        A die needs room, must be out of contact, and must not have just advanced onto the target.
        """
        advanced = attack and attack["target"]
        for at, holder in enumerate(owner):
            if holder is not None and holder == seat and at != advanced:
                around = self._around[at](owner)
                if 1 - seat not in around and None in around:
                    yield at

    def _any_contact(self, owner: list[int | None]) -> bool:
        for at, holder in enumerate(owner):  # noqa: SIM110 (any() is slower)
            if holder == 0 and 1 in self._around[at](owner):
                return True
        return False

    # In the methods below, `state` is a shallow copy: its keys may be set, but its lists are shared.

    def _strike(self, state: State, seat: int, at: int, roll: int) -> Step:
        """Apply one attacking die's roll, as a miss, a hit or a capture (step 5 of the rules)."""
        state["owner"] = owner = state["owner"].copy()
        state["pips"] = pips = state["pips"].copy()
        target = state["attack"]["target"]
        before = [pips[at], pips[target]]
        if roll > pips[at]:
            result = "miss"
            pips[at] -= 1
            if not pips[at]:
                owner[at] = None
        elif roll < pips[target]:
            result = "hit"
            pips[at], pips[target] = roll, pips[target] - roll
        else:
            result = "capture"
            owner[at], owner[target] = None, seat
            pips[at], pips[target] = 0, roll
        events = [{"type": result, "seat": seat, "from": at, "target": target, "roll": roll, "pips": before}]
        if 0 not in owner or 1 not in owner:  # step 8
            state["phase"], state["to_move"], state["attack"] = "over", None, None
            return state, [*events, {"type": "wiped_out", "seat": int(0 in owner)}]
        if None in owner and next(self._free_dice(owner, seat, state["attack"]), None) is not None:
            state["phase"], state["to_move"] = "move", seat
            return state, events
        return self._end_turn(state, seat, events)

    def _move(self, state: State, seat: int, action: Action) -> Step:
        if "pass" in action:
            return self._end_turn(state, seat, [{"type": "pass", "seat": seat}])
        state["owner"] = owner = state["owner"].copy()
        state["pips"] = pips = state["pips"].copy()
        at, to = action["move"], action["to"]
        owner[at], owner[to] = None, seat
        pips[at], pips[to] = 0, pips[at]
        return self._end_turn(state, seat, [{"type": "move", "seat": seat, "from": at, "to": to}])

    def _end_turn(self, state: State, seat: int, events: list[Event]) -> Step:
        contact = self._any_contact(state["owner"])
        state["quiet"] = 0 if contact or state["attack"] else state["quiet"] + 1
        state["attack"] = None
        if state["quiet"] == 2:  # step 9
            dice, pips = _count(state)
            state["phase"], state["to_move"] = "over", None
            return state, [*events, {"type": "count", "dice": dice, "pips": pips}]
        # Step 4. The field is connected, so a side that is out of contact always has a move.
        state["phase"], state["to_move"] = "attack" if contact else "move", 1 - seat
        return state, events

    def describe(self, event: Event, names: Sequence[str]) -> str:
        return text.describe(event, names)

    def name_action(self, view: State, action: Action) -> str:
        return text.name_action(view, action)

    def picture(self, view: State) -> str:
        return text.picture(self.options["map"], view)

    def every_action(self) -> list[Action]:
        return encoding.every_action(self.options["hexes"])

    def encode(self, view: State, seat: int) -> list[float]:
        return encoding.encode(self._encoded_field, view, seat).tolist()

    def encode_array(self, view: State, seat: int) -> "array[float]":
        return encoding.encode(self._encoded_field, view, seat)

    @cached_property
    def _encoded_field(self) -> "array[float]":
        return encoding.encode_field(self.neighbours)

    def evaluator(self, cache: "Path | None" = None) -> "Evaluator":
        from arena.games.diceland.evaluator import DicelandEvaluator

        return DicelandEvaluator(self)


def _deal(state: State, seat: int, hand: list[int]) -> Step:
    """Deal a seat's hand (step 2).

    Hands are sorted highest first, so comparing the lists finds the higher hand.
    """
    events: list[Event] = [{"type": "hand", "seat": seat, "dice": hand}]
    if seat == 0:
        return state | {"hands": [hand, []], "pending": {"seat": 1}}, events
    other = state["hands"][0]
    if hand == other:
        return state | {"hands": [[], []], "pending": {"seat": 0}}, [*events, {"type": "same_hands"}]
    first = int(hand > other)
    state |= {"phase": "place", "to_move": first, "first": first, "hands": [other, hand]}
    return state, [*events, {"type": "places_first", "seat": first}]


def _placements(owner: list[int | None], hand: list[int]) -> list[Action]:
    """List the ways to put a die from a hand on an empty hexagon (step 3)."""
    is_empty = [holder is None for holder in owner]
    placements: list[Action] = []
    for die in dict.fromkeys(hand):
        placements += compress(PLACE[die], is_empty)
    return placements


def _choices(attack: dict[str, Any]) -> list[Action]:
    """List the ways to give one of a joint attack's rolls to one of its dice (step 6)."""
    return [USE[roll][at] for roll in dict.fromkeys(attack["rolls"]) for at in attack["with"]]


def _place(state: State, seat: int, die: int, at: int) -> Step:
    """Place a die from a seat's hand on the field (step 3)."""
    state["owner"] = owner = state["owner"].copy()
    state["pips"] = pips = state["pips"].copy()
    state["hands"] = hands = [state["hands"][0].copy(), state["hands"][1].copy()]
    owner[at], pips[at] = seat, die
    hands[seat].remove(die)
    events: list[Event] = [{"type": "place", "seat": seat, "die": die, "at": at}]
    if None in owner:
        state["to_move"] = 1 - seat
        return state, events
    totals = [sum(hand) for hand in hands]
    opener = state["first"] if totals[0] == totals[1] else int(totals[1] > totals[0])
    state["phase"], state["to_move"] = "attack", opener
    return state, [*events, {"type": "attacks_first", "seat": opener, "totals": totals}]


def _count(state: State) -> tuple[list[int], list[int]]:
    """Return each seat's number of dice on the field, and each seat's total of pips."""
    dice, pips = [0, 0], [0, 0]
    for seat, die in zip(state["owner"], state["pips"], strict=True):
        if die:
            dice[seat] += 1
            pips[seat] += die
    return dice, pips
