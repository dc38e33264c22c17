"""The rules of Battle Dice. Step numbers are those of docs/games/battle.md."""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache
from random import Random
from typing import TYPE_CHECKING, Any

from arena.games import Action, Evaluator, Event, Game, Option, State, Step, Throw, whole_number
from arena.games.battle import encoding, text
from arena.games.battle.actions import DAMAGE, KILL, REPAIR, rerolls
from arena.games.battle.units import (
    FACES,
    KILLED_BY,
    RANK,
    UNITS,
    check_kill_table,
    check_units,
    in_line,
    replaced,
)

if TYPE_CHECKING:
    from array import array
    from pathlib import Path


class Battle(Game):
    name = "battle"
    version = 1
    title = "Battle Dice"
    summary = "Throw a line of army dice in secret, fight it out, and bring down the enemy headquarters."
    public_bots = True
    declared_options = (
        Option("hq", 6, "Each headquarters' strength at the start", whole_number(1, 100)),
        Option("dice", 5, "Army dice in a line", whole_number(1, 10)),
        Option("max_skirmishes", 100, "After this many, the higher HQ wins", whole_number(1, 1000)),
        Option("faces", FACES, "The units on an army die", check_units),
        Option("killed_by", KILLED_BY, "For each unit, the groups that can kill it", check_kill_table),
    )

    def __init__(self, options: Mapping[str, Any] | None = None) -> None:
        super().__init__(options)
        faces, counts = tuple(RANK[unit] for unit in self.options["faces"]), range(self.options["dice"] + 1)
        self._throws = [[Throw(seat, dice, faces) for dice in counts] for seat in (0, 1)]
        self._reach = _reach_by(json.dumps(self.options["killed_by"]))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.options,)  # The cache in `_reach` cannot be pickled.

    def start(self) -> State:
        return {
            "phase": "roll_off",
            "to_move": None,
            "skirmish": 1,
            "general": 0,
            "hq": [self.options["hq"]] * 2,
            "lines": [[], []],
            "shown": [False, False],
            "pending": {"seat": 0},
        }

    def legal(self, state: State) -> list[Action]:
        phase, seat, lines = state["phase"], state["to_move"], state["lines"]
        if phase == "fight":
            kills = []
            for unit in self._reach(*lines[seat]):
                if unit in lines[1 - seat]:
                    kills.append(KILL[unit])
            return kills
        if phase == "reroll":
            return rerolls(*lines[seat]).copy()
        return [DAMAGE, REPAIR] if state["hq"][seat] < self.options["hq"] else [DAMAGE]

    def apply(self, state: State, action: Action) -> Step:
        state = state.copy()
        phase, seat = state["phase"], state["to_move"]
        if phase == "fight":
            unit, enemy = action["kill"], 1 - seat
            state["lines"] = lines = state["lines"].copy()
            lines[enemy] = lines[enemy].copy()
            lines[enemy].remove(unit)
            return self._fight(state, enemy, [{"type": "kill", "seat": seat, "unit": unit}])
        if phase == "spend":
            return self._spend(state, seat, action["spend"])
        if not action["reroll"]:
            return self._after_reroll(state, seat, {"type": "keep", "seat": seat})
        state["phase"], state["to_move"] = "rethrow", None
        state["pending"] = {"seat": seat, "units": action["reroll"]}
        return state, []

    def throw(self, state: State) -> Throw:
        pending = state["pending"]
        seat: int = pending["seat"]
        if state["phase"] == "roll_off":
            return Throw(seat)
        dice: int = self.options["dice"] if state["phase"] == "throw" else len(pending["units"])
        return self._throws[seat][dice]

    def land(self, state: State, faces: Sequence[int]) -> Step:
        state = state.copy()
        pending = state.pop("pending")
        seat = pending["seat"]
        if state["phase"] == "roll_off":
            return _roll_off(state, pending, faces[0])
        thrown = _units_on(*faces)
        state["lines"] = lines = state["lines"].copy()
        if state["phase"] == "throw":  # step 2
            lines[seat] = list(thrown)
            if seat == 0:
                state["pending"] = {"seat": 1}
            else:
                state["phase"], state["to_move"] = "reroll", state["general"]
            return state, [{"type": "throw", "seat": seat, "line": lines[seat]}]
        lines[seat] = replaced(lines[seat], pending["units"], thrown)  # step 3
        state["shown"] = [seat == 0, seat == 1]
        event = {"type": "reroll", "seat": seat, "dice": len(thrown), "line": lines[seat]}
        return self._after_reroll(state, seat, event)

    def winner(self, state: State) -> int | None:
        first, second = state["hq"]
        return None if first == second else int(second > first)

    # In the methods below, `state` is a shallow copy: its keys may be set, but its lists are shared.

    def _after_reroll(self, state: State, seat: int, event: Event) -> Step:
        if seat == state["general"]:
            state["phase"], state["to_move"] = "reroll", 1 - seat
            return state, [event]
        first, second = lines = state["lines"]  # step 4
        lost = [0, 0]
        if "plane" in first and "artillery" in second:
            lost[0] = min(first.count("plane"), second.count("artillery"))
            first = first[: -lost[0]]  # Planes are last in a line.
        if "plane" in second and "artillery" in first:
            lost[1] = min(second.count("plane"), first.count("artillery"))
            second = second[: -lost[1]]
        state["lines"], state["shown"] = [first, second], [True, True]
        events = [event, {"type": "show", "lines": lines, "planes_lost": lost}]
        return self._fight(state, state["general"], events)

    def _fight(self, state: State, next_up: int, events: list[Event]) -> Step:
        lines = state["lines"]
        for seat in (next_up, 1 - next_up):  # step 5
            for unit in self._reach(*lines[seat]):
                if unit in lines[1 - seat]:
                    state["phase"], state["to_move"] = "fight", seat
                    return state, events
        lead = len(lines[1]) - len(lines[0])  # step 6
        if lead:
            state["phase"], state["to_move"] = "spend", 1 if lead > 0 else 0
            return state, events
        return self._next_skirmish(state, [*events, {"type": "tie"}])

    def _spend(self, state: State, seat: int, on: str) -> Step:
        points = len(state["lines"][seat]) - len(state["lines"][1 - seat])
        state["hq"] = hq = state["hq"].copy()
        if on == "damage":
            hq[1 - seat] -= points
        else:
            hq[seat] = min(hq[seat] + points, self.options["hq"])
        return self._next_skirmish(state, [{"type": on, "seat": seat, "points": points}])

    def _next_skirmish(self, state: State, events: list[Event]) -> Step:
        first, second = state["hq"]
        if first <= 0 or second <= 0 or state["skirmish"] == self.options["max_skirmishes"]:  # step 7
            state["phase"], state["to_move"] = "over", None
            return state, events
        return {
            "phase": "throw",
            "to_move": None,
            "skirmish": state["skirmish"] + 1,
            "general": 1 - state["general"],
            "hq": state["hq"],
            "lines": [[], []],
            "shown": [False, False],
            "pending": {"seat": 0},
        }, events

    def view(self, state: State, seat: int) -> State:
        if state["shown"][1 - seat] or state["phase"] == "over":
            return state
        mine = state["lines"][seat]
        view = {**state, "lines": [None, mine] if seat else [mine, None]}
        if state["phase"] == "rethrow" and state["pending"]["seat"] != seat:
            view["pending"] = {"seat": 1 - seat}
        return view

    def view_event(self, event: Event, seat: int) -> Event:
        if event["type"] == "throw" and event["seat"] != seat:
            return {**event, "line": None}
        return event

    def sample(self, view: State, rng: Random) -> State:
        def fresh_line() -> list[str]:
            return in_line(rng.choices(self.options["faces"], k=self.options["dice"]))

        state = {**view, "lines": [fresh_line() if line is None else line for line in view["lines"]]}
        if view["phase"] == "rethrow" and "units" not in view["pending"]:
            seat = view["pending"]["seat"]
            units = rng.choice(rerolls(*state["lines"][seat])[1:])["reroll"]
            state["pending"] = {"seat": seat, "units": units}
        return state

    def describe(self, event: Event, names: Sequence[str]) -> str:
        return text.describe(event, names)

    def narrate(self, before: State, event: Event, names: Sequence[str]) -> str:
        if event["type"] == "repair":  # A repair event's points include any that were wasted.
            told = text.repair(event, names, room=self.options["hq"] - before["hq"][event["seat"]])
        else:
            told = text.describe(event, names)
        is_fatal = event["type"] == "damage" and event["points"] >= before["hq"][1 - event["seat"]]
        is_last = (
            event["type"] in ("damage", "repair", "tie")
            and before["skirmish"] == self.options["max_skirmishes"]
        )
        return f"{told} {text.limit_reached(before['skirmish'])}" if is_last and not is_fatal else told

    def name_action(self, view: State, action: Action) -> str:
        return text.name_action(action)

    def picture(self, view: State) -> str:
        return text.picture(view)

    def every_action(self) -> list[Action]:
        return encoding.every_action(self.options)

    def encode(self, view: State, seat: int) -> list[float]:
        return encoding.encode(self.options, view, seat).tolist()

    def encode_array(self, view: State, seat: int) -> "array[float]":
        return encoding.encode(self.options, view, seat)

    def evaluator(self, cache: "Path | None" = None) -> Evaluator:
        from arena.games.battle.evaluator import BattleEvaluator

        return BattleEvaluator(self, cache)


def _roll_off(state: State, pending: dict[str, int], roll: int) -> Step:
    if pending["seat"] == 0:  # step 1
        return {**state, "pending": {"seat": 1, "roll": roll}}, []
    event = {"type": "roll_off", "rolls": [pending["roll"], roll]}
    if roll != pending["roll"]:
        state = {**state, "phase": "throw", "general": int(roll > pending["roll"])}
    return {**state, "pending": {"seat": 0}}, [event]


# The cache is shared, because each series has a new Battle and it takes dozens of games to fill.
@lru_cache(maxsize=4)
def _reach_by(kill_table: str) -> Callable[..., list[str]]:
    killed_by = json.loads(kill_table)

    @cache
    def reach(*line: str) -> list[str]:
        """Return the kinds of unit that a line of dice can kill."""
        return [
            target
            for target, groups in killed_by.items()
            if any(all(line.count(unit) >= group.count(unit) for unit in group) for group in groups)
        ]

    return reach


@cache
def _units_on(*faces: int) -> tuple[str, ...]:
    return tuple(UNITS[face] for face in faces)
