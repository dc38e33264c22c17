"""Plays a game of the OpenSpiel library through the arena's game interface."""

from collections.abc import Mapping, Sequence
from math import prod
from typing import Any, ClassVar, NamedTuple

from arena.errors import ArenaError
from arena.games import Action, Event, Game, Option, State, Step, Throw, one_of

# Stored games replay only under the rules that they were played by, and any release may change those.
RELEASE = "2.0.2"
RELEASE_OPTION = Option("openspiel", RELEASE, "The release of OpenSpiel that has the rules", one_of(RELEASE))
_MOST_CACHED = 4096  # positions


def library(game: str) -> Any:
    """Import OpenSpiel for a game, or raise ArenaError if it is missing or is another release."""
    try:
        import pyspiel
    except ImportError:
        raise ArenaError(
            f"The game {game} comes from OpenSpiel. "
            "In Dice Arena's source folder, run `pip install '.[openspiel]'`."
        ) from None
    if (found := getattr(pyspiel, "__version__", "of an older release")) != RELEASE:
        raise ArenaError(
            f"The game {game} is played and replayed by the rules of OpenSpiel {RELEASE}. OpenSpiel {found} "
            f"is installed, and its rules may differ. Run `pip install open_spiel=={RELEASE}`."
        )
    return pyspiel


class _Chance(NamedTuple):
    """A chance node: the seat whose dice decide it, and the sides of each die."""

    seat: int
    sides: list[int]


class OpenSpielGame(Game):
    """A game whose rules are OpenSpiel's. A state's `history` is a text of the library's actions so far.

    A chance node's outcomes must be equally likely, and numbered from 0. The arena throws one die at a time,
    keeps the faces in `pending`, and reads them as the digits of the outcome's number, lowest first.
    """

    version = 1
    declared_options: ClassVar[Sequence[Option]] = (RELEASE_OPTION,)

    def __init__(self, options: Mapping[str, Any] | None = None) -> None:
        super().__init__(options)
        parameters = {name: value for name, value in self.options.items() if name != RELEASE_OPTION.name}
        self._game = library(self.name).load_game(self.name, parameters)
        self._positions: dict[str, Any] = {}
        self._chances: dict[str, _Chance] = {}

    def start(self) -> State:
        return self._state("")

    def legal(self, state: State) -> list[Action]:
        position = self._position(state["history"])
        return [{"id": number, "name": self._name(position, number)} for number in position.legal_actions()]

    def apply(self, state: State, action: Action) -> Step:
        event = {"type": "move", "seat": state["to_move"], "name": action["name"]}
        return self._state(f"{state['history']} {action['id']}".lstrip()), [event]

    def throw(self, state: State) -> Throw:
        seat, sides = self._chance(state["history"])
        return Throw(seat, 1, tuple(range(1, sides[len(state["pending"])] + 1)))

    def land(self, state: State, faces: Sequence[int]) -> Step:
        history, thrown = state["history"], [*state["pending"], *faces]
        seat, sides = self._chance(history)
        if len(thrown) < len(sides):
            return {**state, "pending": thrown}, []
        after = self._state(f"{history} {self._outcome(thrown, sides)}".lstrip())
        if self._is_setup(history):
            return after, [{"type": "setup", "seat": seat}]
        return after, [{"type": "throw", "seat": seat, "dice": thrown}]

    def winner(self, state: State) -> int | None:
        first, second = self._position(state["history"]).returns()
        return None if first == second else int(second > first)

    def describe(self, event: Event, names: Sequence[str]) -> str:
        who = names[event["seat"]]
        if event["type"] == "move":
            return f"{who} plays “{event['name']}”."
        if event["type"] == "setup":
            return "The dice decide how the game starts."
        return f"{who} throws {', '.join(str(face or 'a hidden die') for face in event['dice'])}."

    def name_action(self, view: State, action: Action) -> str:
        return str(action["name"])

    def picture(self, view: State) -> str:
        return str(view["text"]).rstrip()

    # The methods below are where the games differ.

    def _observation(self, position: Any, seat: int) -> State:
        return {"text": position.observation_string(seat), "tensor": position.observation_tensor(seat)}

    def _dice(self, position: Any, history: str) -> list[Any]:
        """Return the faces of the dice that are on the table. By default they are read from the text."""
        line = str(position).partition("Dice:")[2].partition("\n")[0]
        return [int(face) for face in line if face in "123456"]

    def _name(self, position: Any, action: int) -> str:
        return str(position.action_to_string(action))

    def _is_setup(self, history: str) -> bool:
        """Say whether the next chance node arranges the game, so that its faces mean nothing to a player."""
        return False

    def _thrower(self, position: Any, history: str) -> int:
        """Return the seat that throws at a chance node. By default it is the one that moves next."""
        return max(int(position.child(0).current_player()), 0)

    def _outcome(self, faces: list[int], sides: list[int]) -> int:
        return sum((face - 1) * prod(sides[:place]) for place, face in enumerate(faces))

    # The methods below convert between the library's positions and the arena's states.

    def _state(self, history: str) -> State:
        position = self._position(history)
        phase = "over" if position.is_terminal() else "throw" if position.is_chance_node() else "move"
        return {
            "phase": phase,
            "to_move": position.current_player() if phase == "move" else None,
            "dice": self._dice(position, history),
            "pending": [],
            **self._observation(position, 0),
            "history": history,
        }

    def _position(self, history: str) -> Any:
        """Return the library's state after these actions. It is cached, and so must not be changed."""
        if (position := self._positions.get(history)) is not None:
            return position
        earlier, _, last = history.rpartition(" ")
        if (parent := self._positions.get(earlier)) is not None:
            position = parent.child(int(last))
        else:
            position = self._game.new_initial_state()
            for action in history.split():
                position.apply_action(int(action))
        if len(self._positions) >= _MOST_CACHED:
            self._positions, self._chances = {}, {}
        self._positions[history] = position
        return position

    def _chance(self, history: str) -> _Chance:
        if (chance := self._chances.get(history)) is None:
            position = self._position(history)
            sides = _sides_for(len(position.legal_actions()))
            chance = self._chances[history] = _Chance(self._thrower(position, history), sides)
        return chance


def _sides_for(outcomes: int) -> list[int]:
    """Return the sides of dice that together have this many outcomes, such as 6, 6, 5 and 4 for 720."""
    sides = []
    while outcomes > 1:
        sides.append(next((size for size in range(6, 1, -1) if outcomes % size == 0), outcomes))
        outcomes //= sides[-1]
    return sides
