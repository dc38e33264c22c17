"""Reads, writes and replays a saved game, which holds everything needed to play it again."""

from pathlib import Path
from typing import NamedTuple

import msgspec

from arena.errors import ArenaError
from arena.games import Action, Event, Game, State
from arena.games.table import Table
from arena.records import format2
from arena.records.encoding import freeze, thaw
from arena.records.record import Conditions, GameRecord, game_digest
from arena.records.start_position import StartPosition, table_after, turns
from arena.support.bounds import check_json, check_values
from arena.support.files import write_whole
from arena.support.text import decode, excerpt

_LARGEST_MB = 16


class SavedGame(msgspec.Struct, frozen=True):
    """One game with its conditions and dice key, from which it can be replayed."""

    conditions: Conditions
    names: tuple[str, str]  # the bots' names, by seat
    key: bytes
    record: GameRecord
    id: int | None = None  # Only a rated game has an id.
    opening: StartPosition = ()  # the start position, if the game had one

    def table(self) -> Table:
        """Return the game as it stood before the first move."""
        return table_after(self.conditions.load_game(), self.opening, self.key)

    def seen_by(self, seats: tuple[int, ...] = ()) -> "SavedGame":
        """Return the game with only the logs, remarks and forfeit details of the bots in `seats`."""
        return msgspec.structs.replace(self, record=self.record.seen_by(seats))

    def without_remarks(self) -> "SavedGame":
        return msgspec.structs.replace(self, record=msgspec.structs.replace(self.record, remarks=[]))

    def result(self) -> str:
        """Say how the game ended, in a sentence that quotes nothing that a bot wrote."""
        winner, reason = self.record.winner, self.record.reason
        if winner is None:
            return "The game is a draw."
        forfeit = "" if reason == "rules" else f": {self.labels[1 - winner]} forfeits ({reason})"
        return f"{self.labels[winner]} wins{forfeit}."

    @property
    def labels(self) -> tuple[str, str]:
        first, second = self.names
        return self.names if first != second else (f"{first} (seat 0)", f"{second} (seat 1)")


class Moment(NamedTuple):
    """One action or throw in a replayed game, with the state and events that followed."""

    turn: int  # the number of actions so far, this one included
    seat: int | None  # the seat that acted, or None for a throw
    action: Action | None
    state: State  # afterwards
    events: list[Event]

    def seen_by(self, game: Game, seat: int | None) -> "Moment":
        """Return this moment without what is hidden from a seat. A spectator, None, sees all of it."""
        if seat is None:
            return self
        return self._replace(
            action=self.action if seat == self.seat else None,
            state=game.view(self.state, seat),
            events=[game.view_event(event, seat) for event in self.events],
        )


def encode_game(saved: SavedGame) -> bytes:
    return msgspec.json.encode(freeze(saved, format2.SavedGame))


def decode_game(text: str | bytes) -> SavedGame:
    """Parse a saved game.

    Raise ValueError if it is over a size limit or does not replay to its recorded end.
    """
    check_json(text.encode() if isinstance(text, str) else text, _LARGEST_MB, most_brackets=200_000)
    saved = thaw(msgspec.json.decode(text, type=format2.SavedGame), SavedGame)
    check_values(saved.conditions.options, "The saved game")
    record, game = saved.record, saved.conditions.load_game()
    if max(map(len, saved.names)) > 200:
        raise ValueError("a name is over 200 characters")
    if record.played and (problem := disagreement(game, saved.key, record, saved.opening)):
        raise ValueError(problem)
    if max(len(record.logs), len(record.remarks)) > 2 * len(record.actions) + 100:
        raise ValueError("it has more logs or remarks than turns")
    return saved


def write_game(saved: SavedGame, path: Path) -> None:
    write_whole(path, encode_game(saved) + b"\n")


def read_game(path: Path) -> SavedGame:
    with path.open("rb") as file:
        data = file.read((_LARGEST_MB << 20) + 1)
    try:
        return decode_game(decode(data))
    except (ValueError, msgspec.MsgspecError, RecursionError) as error:
        raise ArenaError(f"{path} is not a saved game ({excerpt(str(error))}).", "make_saved_game") from None


def moments(saved: SavedGame) -> tuple[Game, list[Moment]]:
    """Replay a game. Return the rules as they were set up for it, and each of its actions and throws."""
    table = saved.table()
    acts = {
        len(table.steps): (table.state["to_move"], action) for action in turns(table, saved.record.actions)
    }
    steps, turn = [], 0
    for place, (state, events) in enumerate(table.steps):
        turn += place in acts
        seat, action = acts.get(place, (None, None))
        steps.append(Moment(turn, seat, action, state, events))
    return table.game, steps


def disagreement(game: Game, key: bytes, record: GameRecord, opening: StartPosition = ()) -> str | None:
    """Replay a game's record, and return how it departs from the rules or the dice, or else None."""
    try:
        table = table_after(game, opening, key)
        for _ in turns(table, record.actions):
            pass
    except ArenaError:
        return "it has an action that is not legal"
    if game_digest(record.actions, table.state) != record.digest:
        return "its actions and dice do not lead to the recorded end"
    if record.reason != "rules":
        return None if record.winner in (0, 1) else "it is a forfeit with no winner"
    if table.state["to_move"] is not None:
        return "it stops before the rules end it"
    return None if table.game.winner(table.state) == record.winner else "the rules give another winner"
