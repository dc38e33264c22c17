"""Describes Battle Dice's events, actions and states in words."""

from collections.abc import Sequence

from arena.games import Action, Event, State


def describe(event: Event, names: Sequence[str]) -> str:
    who = names[event.get("seat", 0)]
    match event:
        case {"type": "roll_off", "rolls": [first, second]}:
            result = (
                "they throw again" if first == second else f"{names[second > first]} is the first general"
            )
            return f"{names[0]} throws {first} and {names[1]} throws {second}: {result}."
        case {"type": "throw", "line": None}:
            return f"{who} throws a line in secret."
        case {"type": "throw", "line": line}:
            return f"{who} throws {_listed(line)}."
        case {"type": "keep"}:
            return f"{who} keeps the whole line."
        case {"type": "reroll", "dice": dice, "line": line}:
            return f"{who} throws {_counted(dice, 'die', 'dice')} again, and shows {_listed(line)}."
        case {"type": "show", "planes_lost": lost}:
            losses = [
                f"{_counted(n, 'plane', 'planes')} of {name}"
                for name, n in zip(names, lost, strict=True)
                if n
            ]
            shots = f", and artillery shoots down {' and '.join(losses)}" if losses else ""
            return f"Both lines are shown{shots}."
        case {"type": "kill", "unit": unit}:
            return f"{who} kills {_one(unit)}."
        case {"type": "tie"}:
            return "The skirmish ends level, and nobody scores."
        case {"type": "damage", "points": points}:
            return f"{who} wins the skirmish and deals {points} damage."
        case {"type": "repair", "points": points}:
            return f"{who} wins the skirmish and repairs up to {_counted(points, 'point', 'points')}."
    raise ValueError(f"unknown event {event}")


def repair(event: Event, names: Sequence[str], room: int) -> str:
    """Describe a repair. `room` is the number of points that the headquarters was below full strength."""
    repaired = _counted(min(event["points"], room), "point", "points")
    limit = ", which is all that its HQ lacked" if event["points"] > room else ""
    return f"{names[event['seat']]} wins the skirmish and repairs {repaired}{limit}."


def limit_reached(skirmishes: int) -> str:
    limit = _counted(skirmishes, "skirmish", "skirmishes")
    return f"The game has reached its limit of {limit}, so the strength of the HQs decides it."


def name_action(action: Action) -> str:
    if "reroll" in action:
        return f"throw {_listed(action['reroll'])} again" if action["reroll"] else "keep the whole line"
    if "kill" in action:
        return f"kill {_one(action['kill'])}"
    return "repair" if action["spend"] == "repair" else "deal damage"


def picture(view: State) -> str:
    rows = [f"Skirmish {view['skirmish']}"]
    for seat, line in enumerate(view["lines"]):
        role = "first general " if seat == view["general"] else "second general"
        rows.append(f"seat {seat}  HQ {view['hq'][seat]:>2}  {role}  {_listed(line)}")
    return "\n".join(rows)


def _one(unit: str) -> str:
    return f"{'an' if unit == 'artillery' else 'a'} {unit}"


def _listed(line: list[str] | None) -> str:
    return "(hidden)" if line is None else ", ".join(line) or "(no dice)"


def _counted(number: int, one: str, many: str) -> str:
    return f"{number} {one if number == 1 else many}"
