"""What the adapter must know of each of OpenSpiel's games: whose dice are thrown, and what is hidden."""

import re
from itertools import combinations, repeat, zip_longest
from operator import mul
from random import Random
from typing import Any

from arena.games import Event, Game, Option, State, Throw, one_of, whole_number
from arena.games.openspiel.adapter import RELEASE_OPTION, OpenSpielGame

_POINTS = [*range(24), 100]  # OpenSpiel's numbers for backgammon's points, and for the bar
_PIPS = [*range(24, 0, -1), 25], [*range(1, 25), 25]  # from each of those to the end, for each seat
# OpenSpiel numbers backgammon's rolls 12, 21, 13, 31 and so on, with the doubles last.
_ROLLS = [
    *(roll for low, high in combinations(range(1, 7), 2) for roll in ([low, high], [high, low])),
    *([face, face] for face in range(1, 7)),
]


class Backgammon(OpenSpielGame):
    name = "backgammon"
    title = "Backgammon"
    summary = "Race fifteen checkers home and bear them off, in single games with no doubling cube."

    def throw(self, state: State) -> Throw:
        throw = super().throw(state)
        return throw if self._is_setup(state["history"]) else Throw(throw.seat, 2)

    def picture(self, view: State) -> str:
        lines = view["text"].splitlines()
        return "\n".join(line for line in lines if line.startswith(("+", "|", "Bar", "Scores")))

    def _name(self, position: Any, action: int) -> str:
        return str(position.action_to_string(action).rpartition(" - ")[2])  # "Pass" has no number

    def _observation(self, position: Any, seat: int) -> State:
        pips = [sum(map(mul, map(position.board, repeat(side), _POINTS), _PIPS[side])) for side in (0, 1)]
        return {"pips": pips} | super()._observation(position, seat)

    def _is_setup(self, history: str) -> bool:
        return not history

    def _outcome(self, faces: list[int], sides: list[int]) -> int:
        return _ROLLS.index(faces) if sides == [6, 6] else super()._outcome(faces, sides)


class EinsteinWurfeltNicht(OpenSpielGame):
    name = "einstein_wurfelt_nicht"
    title = "EinStein würfelt nicht!"
    summary = "Race six numbered cubes to the far corner, while a die says which of them may move."

    def _observation(self, position: Any, seat: int) -> State:
        seen = super()._observation(position, seat)
        steps: dict[str, list[int]] = {"b": [], "w": []}  # from each cube to its goal
        for square, colour in enumerate(re.findall(r"\|([bw_])", seen["text"])):
            row, column = divmod(square, 5)
            if colour in steps:
                steps[colour].append(4 - min(row, column) if colour == "b" else max(row, column))
        nearest = [min(own, default=4) for own in steps.values()]
        return {"cubes": [len(own) for own in steps.values()], "nearest": nearest} | seen

    def _dice(self, position: Any, history: str) -> list[Any]:
        return [int(history.split()[-1]) + 1] if position.current_player() >= 0 else []

    def _is_setup(self, history: str) -> bool:
        return len(history.split()) < 2

    def _thrower(self, position: Any, history: str) -> int:
        return len(history.split()) if self._is_setup(history) else super()._thrower(position, history)


class Yacht(OpenSpielGame):
    name = "yacht"
    title = "Yacht"
    summary = "Throw five dice up to three times a turn, to fill twelve boxes with the higher total."

    def picture(self, view: State) -> str:
        turn, *cards = (part.splitlines() for part in view["text"].strip().split("\n\n"))
        rows = [f"{first:24}{second}".rstrip() for first, second in zip_longest(*cards, fillvalue="")]
        return "\n".join([turn[-1], *rows])

    def _observation(self, position: Any, seat: int) -> State:
        seen = super()._observation(position, seat)
        return {"scores": [int(total) for total in re.findall(r"total: (\d+)", seen["text"])]} | seen


class LiarsDice(OpenSpielGame):
    """Liar's Dice. Its history opens with seat 0's dice and then seat 1's, which a view shows as "?"."""

    name = "liars_dice"
    title = "Liar's Dice"
    summary = "Bid on how many dice show a face, seeing only your own, until someone calls a bid a lie."
    declared_options = (
        Option("numdice", 1, "How many dice each player has", whole_number(1, 5)),
        Option("bidding_rule", "reset-face", "How bids are ordered", one_of("reset-face", "reset-quantity")),
        RELEASE_OPTION,
    )

    def view(self, state: State, seat: int) -> State:
        if self.is_over(state):
            return state
        history = " ".join(
            "?" if place // self.options["numdice"] == 1 - seat else action
            for place, action in enumerate(state["history"].split())
        )
        position = self._position(history)
        seen = {"dice": self._dice(position, history), "history": history}
        return state | self._observation(position, seat) | seen

    def view_event(self, event: Event, seat: int) -> Event:
        return {**event, "dice": [None]} if event["type"] == "throw" and event["seat"] != seat else event

    def sample(self, view: State, rng: Random) -> State:
        return self._state(re.sub(r"\?", lambda _: str(rng.randrange(6)), view["history"]))

    def picture(self, view: State) -> str:
        dice = [" ".join(str(face or "?") for face in hand) for hand in view["dice"]]
        bids = " ".join(view["text"].split()[1:]) or "none"
        return f"Seat 0: {dice[0]}\nSeat 1: {dice[1]}\nBids: {bids}"

    def _observation(self, position: Any, seat: int) -> State:
        text, tensor = position.information_state_string(seat), position.information_state_tensor(seat)
        return {"text": text, "tensor": tensor}

    def _dice(self, position: Any, history: str) -> list[Any]:
        each = self.options["numdice"]
        faces = [None if action == "?" else int(action) + 1 for action in history.split()[: 2 * each]]
        return [faces[:each], faces[each:]]

    def _thrower(self, position: Any, history: str) -> int:
        return int(len(history.split()) // self.options["numdice"])

    def _position(self, history: str) -> Any:
        # Any face can stand for a hidden die, which changes neither the bids nor what the other seat sees.
        return super()._position(history.replace("?", "0"))


GAMES: tuple[type[Game], ...] = (Backgammon, EinsteinWurfeltNicht, LiarsDice, Yacht)
