"""Describes Dinosaurs vs. Ponies in words, and draws it for the terminal."""

from collections.abc import Sequence

from arena.games import Action, Event, State
from arena.games.dinos.board import CLASS, EMPTY, NAMES


def describe(event: Event, names: Sequence[str]) -> str:
    def piece(seat: int, kind: str) -> str:
        return f"{names[seat]}'s {NAMES[kind][seat]}"

    match event:
        case {"type": "roll_off", "rolls": [first, second]}:
            result = "they throw again" if first == second else f"{names[second > first]} goes first"
            return f"{names[0]} throws {first} and {names[1]} throws {second}: {result}."
        case {"type": "place", "seat": seat, "class": kind, "at": at}:
            return f"{names[seat]} places {_one(kind, seat)} on {at}."
        case {"type": "roll", "seat": seat, "class": kind, "at": at, "dice": dice}:
            return (
                f"{names[seat]} picks the {NAMES[kind][seat]} on {at} and throws {_thrown(dice, sum(dice))}."
            )
        case {"type": "move", "seat": seat, "class": kind, "from": origin, "to": to}:
            return f"{piece(seat, kind)} moves from {origin} to {to}."
        case {"type": "attack", "seat": seat, "class": kind, "from": origin, "to": to, "enemy": enemy}:
            return f"{piece(seat, kind)} on {origin} attacks {piece(1 - seat, enemy)} on {to}."
        case {"type": "fight", "classes": kinds, "dice": dice, "results": results, "winner": winner}:
            throws = (
                f"{piece(seat, kinds[seat])} throws {_thrown(dice[seat], results[seat])}" for seat in (0, 1)
            )
            result = "they throw again" if winner is None else f"the {NAMES[kinds[winner]][winner]} wins"
            return f"{' and '.join(throws)}: {result}."
        case {"type": "duel"}:
            return f"Only {piece(0, 'queen')} and {piece(1, 'queen')} are left, so they fight at once."
        case {"type": "round_end", "round": number, "winner": None}:
            return f"Both queens outlive the last move, and nobody scores in round {number}."
        case {"type": "round_end", "round": number, "winner": winner, "points": points}:
            return f"{names[winner]} wins round {number} and scores {points} points."
    raise ValueError(f"unknown event {event}")


def name_action(view: State, action: Action) -> str:
    def piece(square: int) -> str:
        letter = view["board"][square]
        return f"the {NAMES[CLASS[letter]][letter.islower()]}"

    if "place" in action:
        return f"place {_one(action['place'], view['to_move'])} on {action['at']}"
    if "pick" in action:
        return f"pick {piece(action['pick'])} on {action['pick']}"
    to = action["to"]
    if view["board"][to] == EMPTY:
        return f"move {piece(view['piece'])} to {to}"
    return f"attack {piece(to)} on {to}"


def picture(view: State) -> str:
    rows = [f"Round {view['round']}, moves made: {view['turns']}"]
    for row in range(8):
        cells = "".join(_cell(view, square) for square in range(8 * row, 8 * row + 8))
        rows.append(cells.rstrip())
    for seat, side in enumerate(("dinosaurs QFSB", "ponies    qfsb")):
        hand = f"  to place {view['hands'][seat]}" if view["hands"][seat] else ""
        rows.append(f"seat {seat}  {side}  points {view['points'][seat]}{hand}")
    rows.append("(queen, flier, skilled, brawler)")
    if view["roll"]:
        name = NAMES[CLASS[view["board"][view["piece"]]]][view["to_move"]]
        rows.append(f"The {name} on {view['piece']} has thrown {view['roll']}.")
    return "\n".join(rows)


def _one(kind: str, seat: int) -> str:
    """Name a seat's piece of one class, with "a" or "an"."""
    name = NAMES[kind][seat]
    return f"{'an' if name[0] in 'AE' else 'a'} {name}"


def _cell(view: State, square: int) -> str:
    """Draw one square. A piece is bracketed so that it stands out among the squares' numbers."""
    letter = view["board"][square]
    mark = " . " if letter == EMPTY else f"<{letter}>" if square == view["piece"] else f"[{letter}]"
    return f"{square:>2}{mark} "


def _thrown(dice: list[int], result: int) -> str:
    if len(dice) == 1:
        return str(result)
    if result == sum(dice):
        return f"{result} ({dice[0]} + {dice[1]})"
    return f"{result} (the better of {dice[0]} and {dice[1]})"
