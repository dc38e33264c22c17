"""Describes Diceland in words, and draws it for the terminal."""

from collections.abc import Sequence

from arena.games import Action, Event, State
from arena.games.diceland.field import Map

_DIE = ("[{}]", "({})")  # Each seat's dice have their own brackets.
_HEXAGON = (
    " .-' '-. ",
    "|  {:^3}  |",
    "|  {:^3}  |",
    " '-. .-' ",
)


def describe(event: Event, names: Sequence[str]) -> str:
    who = names[event.get("seat", 0)]
    match event:
        case {"type": "hand", "dice": dice}:
            return f"{who} throws a hand of {_listed(dice)}."
        case {"type": "same_hands"}:
            return "The hands are the same, so both are thrown again."
        case {"type": "places_first"}:
            return f"{who} has the higher hand and places first."
        case {"type": "place", "die": die, "at": at}:
            return f"{who} places a {die} on hexagon {at}."
        case {"type": "attacks_first", "totals": totals} if totals[0] == totals[1]:
            return f"The leftovers total {totals[0]} each, so {who}, who placed first, attacks first."
        case {"type": "attacks_first", "totals": totals}:
            return f"{who} attacks first, with leftovers that total {max(totals)} against {min(totals)}."
        case {"type": "combine", "target": target, "with": [one, other], "rolls": [high, low]}:
            return f"{who} attacks hexagon {target} from {one} and {other}, and throws {high} and {low}."
        case {"type": "miss" | "hit" | "capture", "pips": [attacker, defender]}:
            return (
                f"{who} attacks the {defender} on hexagon {event['target']} with the {attacker} on hexagon "
                f"{event['from']} and a throw of {event['roll']}: {_result(event)}."
            )
        case {"type": "move", "from": at, "to": to}:
            return f"{who} moves from hexagon {at} to {to}."
        case {"type": "pass"}:
            return f"{who} does not move."
        case {"type": "wiped_out"}:
            return f"{who} has no dice left on the field."
        case {"type": "count", "dice": dice, "pips": pips}:
            first, second = (
                f"{name} has {_counted(dice[seat], 'die', 'dice')} with {_counted(pips[seat], 'pip', 'pips')}"
                for seat, name in enumerate(names)
            )
            return f"Two quiet turns end the game: {first}, and {second}."
    raise ValueError(f"unknown event {event}")


def _result(strike: Event) -> str:
    roll, (attacker, defender) = strike["roll"], strike["pips"]
    if strike["type"] == "capture":
        return f"the target is removed, and the attacker advances as a {roll}"
    if strike["type"] == "hit":
        return f"a hit, which leaves the target at {defender - roll} and the attacker at {roll}"
    return "a miss, and the attacker " + (f"drops to {attacker - 1}" if attacker > 1 else "is removed")


def name_action(view: State, action: Action) -> str:
    match action:
        case {"place": die, "at": at}:
            return f"place a {die} on hexagon {at}"
        case {"attack": target, "with": attackers}:
            return f"attack hexagon {target} from {' and '.join(map(str, attackers))}"
        case {"use": roll, "on": at}:
            return f"use the throw of {roll} for the {view['pips'][at]} on hexagon {at}"
        case {"move": at, "to": to}:
            return f"move from hexagon {at} to {to}"
    return "do not move"


def picture(field: Map, view: State) -> str:
    rows = _field_rows(field, view)
    for seat, hand in enumerate(view["hands"]):
        held = "in hand" if view["phase"] in ("deal", "place") else "left over"
        dice = _counted(view["owner"].count(seat), "die", "dice")
        rows.append(f"seat {seat} {_DIE[seat].format(' ')}  {dice} on the field; {held}: {_listed(hand)}")
    if attack := view["attack"]:
        rows.append(
            f"Attack on {attack['target']} from {_listed(attack['with'])}; thrown: {_listed(attack['rolls'])}"
        )
    if view["quiet"]:
        rows.append(f"Quiet turns: {view['quiet']} of 2")
    return "\n".join(rows)


def _field_rows(field: Map, view: State) -> list[str]:
    """Draw the field as text, each hexagon with its number above its die. Neighbours share an edge."""
    ink: dict[tuple[int, int], str] = {}
    for at, (q, r) in enumerate(field):
        seat = view["owner"][at]
        die = "" if seat is None else _DIE[seat].format(view["pips"][at])
        for y, line in enumerate("\n".join(_HEXAGON).format(at, die).split("\n"), 3 * r):
            ink |= {(x, y): mark for x, mark in enumerate(line, 8 * q + 4 * r) if mark != " "}
    columns, rows = (range(min(axis), max(axis) + 1) for axis in zip(*ink, strict=True))
    return ["".join(ink.get((x, y), " ") for x in columns).rstrip() for y in rows]


def _listed(numbers: Sequence[int]) -> str:
    return ", ".join(map(str, numbers)) or "none"


def _counted(number: int, one: str, many: str) -> str:
    return f"{number} {one if number == 1 else many}"
