"""The rules of Dinosaurs vs. Ponies. Rule numbers are those of docs/games/dinos.md."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from arena.games import Action, Evaluator, Event, Game, Option, State, Step, Throw, one_of, whole_number
from arena.games.dinos import encoding, text
from arena.games.dinos.board import (
    ADVANTAGE_OVER,
    ALL,
    CLASS,
    EMPTY,
    HANDS,
    MOVEMENT_DICE,
    NUMBERS,
    OPENING,
    SQUARES,
    army,
    by_row,
    home,
    movable,
    moved,
    put,
    reach,
    select,
    vacant,
)

if TYPE_CHECKING:
    from array import array
    from pathlib import Path

# Every action and throw is made once, because the referee asks for them at each decision.
_PLACES = {CLASS[letter]: [{"place": CLASS[letter], "at": at} for at in SQUARES] for letter in "FSB"}
_PICKS = by_row([{"pick": square} for square in SQUARES])
_MOVES = by_row([{"to": square} for square in SQUARES])
_THROWS = [{dice: Throw(seat, dice) for dice in (1, 2)} for seat in (0, 1)]


class Dinos(Game):
    name = "dinos"
    version = 1
    title = "Dinosaurs vs. Ponies"
    summary = "Line up twelve pieces on a chessboard, move and fight by the dice, and defeat the enemy queen."
    public_bots = True
    declared_options = (
        Option("rounds", 1, "1 for the short game, 3 for the long one", one_of(1, 3)),
        Option("advantage", "sum", "How two fight dice count: sum or highest", one_of("sum", "highest")),
        Option("home_depth", 5, "Diagonals in a home area", whole_number(5, 7)),
        Option("max_turns", 300, "After this many moves, a round scores nothing", whole_number(1, 10_000)),
    )

    def __init__(self, options: Mapping[str, Any] | None = None) -> None:
        super().__init__(options)
        self._homes = [home(seat, self.options["home_depth"]) for seat in (0, 1)]

    def start(self) -> State:
        return _new_round(1, [0, 0])

    def legal(self, state: State) -> list[Action]:
        seat, board = state["to_move"], state["board"]
        if state["phase"] == "pick":  # rule 2
            return select(_PICKS, movable(board, seat))
        if state["phase"] == "move":  # rule 3
            return select(_MOVES, reach(board, seat, state["piece"], state["roll"]))
        free = select(NUMBERS, self._homes[seat] & vacant(board))  # rule 1
        actions: list[Action] = []
        for letter in dict.fromkeys(state["hands"][seat]):
            actions += map(_PLACES[CLASS[letter]].__getitem__, free)
        return actions

    def apply(self, state: State, action: Action) -> Step:
        seat = state["to_move"]
        if state["phase"] == "pick":
            state = state.copy()
            state["phase"], state["to_move"], state["piece"] = "roll", None, action["pick"]
            state["pending"] = {"seat": seat}
            return state, []
        if state["phase"] == "move":
            return self._move(state, seat, state["piece"], action["to"])
        return _place(state, seat, action["place"], action["at"])

    def throw(self, state: State) -> Throw:
        pending, board = state["pending"], state["board"]
        seat: int = pending["seat"]
        dice = 1
        if state["phase"] == "roll":  # rule 2
            dice = MOVEMENT_DICE[CLASS[board[state["piece"]]]]
        elif state["phase"] == "fight":  # rule 4
            squares = pending["squares"]
            dice += CLASS[board[squares[1 - seat]]] in ADVANTAGE_OVER[CLASS[board[squares[seat]]]]
        return _THROWS[seat][dice]

    def land(self, state: State, faces: Sequence[int]) -> Step:
        if state["phase"] == "next_round":  # rule 7
            state = _new_round(state["round"] + 1, state["points"])
        state = state.copy()
        pending = state.pop("pending")
        seat, dice = pending["seat"], list(faces)
        if state["phase"] == "roll":
            state["phase"], state["to_move"], state["roll"] = "move", seat, sum(dice)
            at = state["piece"]
            return state, [
                {"type": "roll", "seat": seat, "class": CLASS[state["board"][at]], "at": at, "dice": dice}
            ]
        if seat == 0:  # in a roll-off or a fight, seat 1 throws next
            state["pending"] = {**pending, "seat": 1, "dice": dice}
            return state, []
        if state["phase"] == "roll_off":
            return _roll_off(state, [*pending["dice"], *dice])
        return self._fight(state, pending["attacker"], pending["squares"], [pending["dice"], dice])

    def winner(self, state: State) -> int | None:
        first, second = state["points"]  # rule 7
        return None if first == second else int(second > first)

    def _move(self, state: State, seat: int, origin: int, to: int) -> Step:
        board = state["board"]
        event = {"type": "move", "seat": seat, "class": CLASS[board[origin]], "from": origin, "to": to}
        state = state.copy()
        state["piece"] = state["roll"] = None
        if board[to] != EMPTY:  # rule 3
            event |= {"type": "attack", "enemy": CLASS[board[to]]}
            return _call_fight(state, seat, [to, origin] if seat else [origin, to]), [event]
        state["board"] = moved(board, origin, to)
        state["turns"] += 1
        return self._next_turn(state, 1 - seat, [event])

    def _fight(self, state: State, attacker: int | None, squares: list[int], dice: list[list[int]]) -> Step:
        """Settle one throw of a fight. `attacker` is None in the queens' duel of rule 5."""
        board = state["board"]
        results = [sum(own) if self.options["advantage"] == "sum" else max(own) for own in dice]  # rule 4
        winner = None if results[0] == results[1] else int(results[1] > results[0])
        classes = [CLASS[board[square]] for square in squares]
        events = [
            {
                "type": "fight",
                "squares": squares,
                "classes": classes,
                "dice": dice,
                "results": results,
                "winner": winner,
            }
        ]
        if winner is None:
            return _call_fight(state, attacker, squares), events
        won, lost = squares[winner], squares[1 - winner]
        board = moved(board, won, lost) if winner == attacker else put(board, lost, EMPTY)
        state = {**state, "board": board, "turns": state["turns"] + (attacker is not None)}
        if attacker is None or classes[1 - winner] == "queen":  # rule 6
            return self._end_round(state, winner, events)
        if board.count(EMPTY) == 62:  # rule 5
            queens = [board.index("Q"), board.index("q")]
            return _call_fight(state, None, queens), [*events, {"type": "duel", "squares": queens}]
        return self._next_turn(state, 1 - attacker, events)

    def _next_turn(self, fresh: State, seat: int, events: list[Event]) -> Step:
        """Give `seat` the next turn, or end the round if it has reached its limit of moves.

        This changes `fresh`, a copy that the caller has just made.
        """
        if fresh["turns"] >= self.options["max_turns"]:  # rule 6
            return self._end_round(fresh, None, events)
        fresh["phase"], fresh["to_move"] = "pick", seat
        return fresh, events

    def _end_round(self, state: State, winner: int | None, events: list[Event]) -> Step:
        points, scored = list(state["points"]), 0
        if winner is not None:  # rule 6
            scored = 1 + army(state["board"], winner).bit_count()
            points[winner] += scored
        events = [*events, {"type": "round_end", "round": state["round"], "winner": winner, "points": scored}]
        state = {**state, "phase": "over", "to_move": None, "points": points}
        if state["round"] < self.options["rounds"]:  # rule 7
            # The board stays until the next roll-off's first die lands, so a replay can show how it ended.
            state |= {"phase": "next_round", "pending": {"seat": 0}}
        return state, events

    def describe(self, event: Event, names: Sequence[str]) -> str:
        return text.describe(event, names)

    def narrate(self, before: State, event: Event, names: Sequence[str]) -> str:
        told = text.describe(event, names)
        if event["type"] == "round_end" and event["winner"] is None:
            return f"The round has reached its limit of moves, which is {self.options['max_turns']}. {told}"
        return told

    def name_action(self, view: State, action: Action) -> str:
        return text.name_action(view, action)

    def picture(self, view: State) -> str:
        return text.picture(view)

    def every_action(self) -> list[Action]:
        homes = select(NUMBERS, (self._homes[0] | self._homes[1]) & vacant(OPENING))
        places = [by_square[at] for by_square in _PLACES.values() for at in homes]
        return [*places, *select(_PICKS, ALL), *select(_MOVES, ALL)]

    def encode(self, view: State, seat: int) -> list[float]:
        return encoding.encode(view, seat, self.options).tolist()

    def encode_array(self, view: State, seat: int) -> "array[float]":
        return encoding.encode(view, seat, self.options)

    def evaluator(self, cache: "Path | None" = None) -> Evaluator:
        from arena.games.dinos.evaluator import DinosEvaluator

        return DinosEvaluator(self)


def _new_round(number: int, points: list[int]) -> State:
    return {
        "phase": "roll_off",
        "to_move": None,
        "round": number,
        "points": points,
        "turns": 0,
        "board": OPENING,
        "hands": list(HANDS),
        "piece": None,
        "roll": None,
        "pending": {"seat": 0},
    }


def _roll_off(state: State, rolls: list[int]) -> Step:
    events = [{"type": "roll_off", "rolls": rolls}]
    if rolls[0] == rolls[1]:  # rule 1
        return {**state, "pending": {"seat": 0}}, events
    return {**state, "phase": "place", "to_move": int(rolls[1] > rolls[0])}, events


def _place(state: State, seat: int, kind: str, at: int) -> Step:
    letter = kind[0] if seat else kind[0].upper()
    hands = list(state["hands"])
    hands[seat] = hands[seat].replace(letter, "", 1)
    # The hands start equal, so whoever placed first is next when both are empty (rule 1).
    return {
        **state,
        "phase": "place" if hands[1 - seat] else "pick",
        "to_move": 1 - seat,
        "board": put(state["board"], at, letter),
        "hands": hands,
    }, [{"type": "place", "seat": seat, "class": kind, "at": at}]


def _call_fight(state: State, attacker: int | None, squares: list[int]) -> State:
    """Return the state that starts a fight.

    `squares` is by seat; the attacker stays on its square until it wins.
    """
    pending = {"seat": 0, "attacker": attacker, "squares": squares}
    return {**state, "phase": "fight", "to_move": None, "pending": pending}
