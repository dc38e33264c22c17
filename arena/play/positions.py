"""Positions: saving one from a game, and asking a bot what it plays in each. See docs/positions.md."""

import json
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from arena.analysis.evaluators import find_evaluator
from arena.analysis.judge import Ranking, acceptable, ranked
from arena.analysis.words import plain
from arena.errors import ArenaError
from arena.games import Action, Game
from arena.games.actions import phrase
from arena.games.table import Table
from arena.play.lookup import Bot
from arena.play.session import Deal, Session
from arena.records.position import ENDING, Position, read_position, write_position
from arena.records.protocol import Limits
from arena.records.record import Conditions, GameRecord, canonical
from arena.records.saved_game import SavedGame
from arena.records.start_position import Stretch
from arena.support.text import excerpt

_MOVES_SHOWN = 12


class PositionCase(NamedTuple):
    """A position that has been read from a file, and checked against the rules in force."""

    path: Path
    position: Position
    seat: int
    legal: list[Action]
    accepted: list[Action]


class PositionResult(NamedTuple):
    """A bot's answer to a position."""

    case: PositionCase
    record: GameRecord

    @property
    def played(self) -> Action | None:
        return self.case.legal[self.record.actions[0]] if self.record.actions else None

    @property
    def ok(self) -> bool:
        return self.record.forfeiter is None and self.played in self.case.accepted


def is_position(wanted: str) -> bool:
    """Say whether a path is a position's file. A saved game may also end in .toml, but holds JSON."""
    path = Path(wanted)
    if path.suffix.lower() != ENDING or not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(1) != b"{"


def save(saved: SavedGame, turn: int, path: Path, cache: Path) -> None:
    """Save one turn of a game as a position file, with which to test a bot.

    The file accepts each move that the evaluator does not show to be a mistake.
    """
    if not 1 <= turn <= saved.record.decisions:
        raise ArenaError(f"That game has no turn {turn}. Its last is {saved.record.decisions}.")
    if path.suffix.lower() != ENDING:
        raise ArenaError(f"{path} must end in {ENDING}, as a position is a TOML file.")
    opening = (*saved.opening, Stretch(saved.key, saved.record.actions[: turn - 1]))
    position = Position.of(saved.conditions.load_game(), opening, [])
    table = position.table()
    game, view = table.game, table.game.view(table.state, table.state["to_move"])
    ranking = None
    if evaluator := find_evaluator(game, cache):
        ranking, answered = ranked(evaluator, view), saved.record.actions[turn - 1 : turn]
        played = game.legal(table.state)[answered[0]] if answered else None
        position = replace(position, accept=list(map(phrase, acceptable(evaluator, view, ranking, played))))
    source = f"Turn {turn} of {saved.names[0]} against {saved.names[1]}."
    write_position(position, f"{source}\n{_with_moves(table, ranking)}", path)


def save_all(turns: list[tuple[SavedGame, int]], folder: Path, cache: Path) -> int:
    """Save positions into a folder, and return how many were new. Existing files are left alone."""
    new = 0
    for saved, turn in turns:
        history = canonical(
            [saved.conditions.options, saved.opening, saved.key, saved.record.actions[: turn - 1]]
        )
        path = folder / f"{saved.conditions.game}-{sha256(history).hexdigest()[:8]}{ENDING}"
        if not path.exists():
            save(saved, turn, path, cache)
            new += 1
    return new


def described(table: Table, cache: Path) -> str:
    """Describe what the seat to move sees, and its best moves."""
    evaluator, view = find_evaluator(table.game, cache), table.game.view(table.state, table.state["to_move"])
    return _with_moves(table, ranked(evaluator, view) if evaluator else None)


def _with_moves(table: Table, ranking: Ranking | None) -> str:
    game, seat = table.game, table.state["to_move"]
    view = game.view(table.state, seat)
    title, moves = "Its moves:", list(map(phrase, game.legal(table.state)))
    if ranking:
        source = "their exact chance" if ranking.is_exact else "the evaluator's estimate of the chance"
        title = f"Its moves, by {source} of a win:"
        moves = [f"{chance:>6.1%}  {phrase(action)}" for action, chance in ranking.moves]
    more = [f"and {len(moves) - _MOVES_SHOWN} more"] if moves[_MOVES_SHOWN:] else []
    return "\n".join(
        [f"Seat {seat} is to move.", "", game.picture(view), "", title, *moves[:_MOVES_SHOWN], *more]
    )


def as_game(position: Position) -> SavedGame:
    """Wrap a position as a game whose first move is still unanswered, so that a bot can be debugged on it."""
    moves = (0, 1) if position.table().state["to_move"] else (1, 0)
    conditions = Conditions.of(position.load_game(), Limits(), sandboxed=False)
    return SavedGame(conditions, ("", ""), b"", GameRecord(None, moves=moves), opening=position.opening)


def read_all(path: Path, game: Game) -> list[PositionCase]:
    """Read one position, or all those in a folder and its subfolders."""
    if not path.is_dir():
        return [read(path, game)]
    files = [
        file
        for file in sorted(path.rglob("*"))
        if file.suffix.lower() == ENDING and not file.name.startswith(".") and file.is_file()
    ]
    if not files:
        raise ArenaError(f"{path} holds no {ENDING} files.", "make_position")
    return [read(file, game) for file in files]


def read(path: Path, game: Game) -> PositionCase:
    """Read a position, and refuse one whose rules are not those of `game`."""
    position = read_position(path)
    _require_same_rules(path, position.load_game(), game)
    table = position.table()
    legal = table.game.legal(table.state)
    named = {phrase(action): action for action in legal}
    for words in position.accept:
        if plain(words) not in named:
            raise ArenaError(
                f"{path} accepts {excerpt(words, 60)!r}, which is not a move there. "
                f"Choose from: {excerpt(', '.join(named), 400)}."
            )
    accepted = [named[plain(words)] for words in position.accept]
    return PositionCase(path, position, table.state["to_move"], legal, accepted or legal)


def _require_same_rules(path: Path, theirs: Game, ours: Game) -> None:
    problem = f"{path} is from other rules"
    if theirs.name != ours.name:
        raise ArenaError(f"{problem}: it needs the game {theirs.name}.", "which_game")
    if theirs.version != ours.version:
        raise ArenaError(
            f"{problem}: version {theirs.version} of {theirs.name}, and not {ours.version}. Save it again."
        )
    needed = [
        f"{name}={json.dumps(value)}" for name, value in theirs.options.items() if value != ours.options[name]
    ]
    if needed:
        raise ArenaError(f"{problem}: it needs {excerpt(' and '.join(needed), 400)}.", "which_rules")


def ask(session: Session, bot: Bot, rival: Bot, cases: list[PositionCase]) -> Iterator[PositionResult]:
    """Ask a bot for its move in each position. The rival only fills the other seat."""
    deals = (
        Deal(bot, rival, 0, games=1, seats=(case.seat,), position=case.position.opening) for case in cases
    )
    for [side], case in zip(session.play(deals), cases, strict=True):
        yield PositionResult(case, side.played.record.games[0])
