"""The house bot `greedy` for Diceland: a rule of thumb for each phase, and no look ahead."""

from arena.sdk import Action, Turn, run


def decide(turn: Turn) -> Action:
    owner, pips = turn.state["owner"], turn.state["pips"]
    neighbours = turn.game.rules["neighbours"]

    def beside(at: int, seat: int) -> list[int]:
        return [pips[other] for other in neighbours[at] if owner[other] == seat]

    def appeal(action: Action) -> tuple[float, ...]:
        match action:
            case {"place": die, "at": at}:  # high dice first, and beside friends, to attack in pairs
                return die, bool(beside(at, turn.seat)), len(beside(at, 1 - turn.seat))
            case {"attack": target, "with": attackers}:  # in pairs if we can, and then for the most gain
                gains = [gain(pips[at], pips[target], roll) for at in attackers for roll in range(1, 7)]
                return len(attackers), sum(gains)
            case {"use": roll, "on": at}:
                return (gain(pips[at], pips[turn.state["attack"]["target"]], roll),)
            case {"move": at, "to": to}:  # strong dice go to weak enemies
                return (pips[at] - max(beside(to, 1 - turn.seat), default=pips[at]),)
            case _:  # stand still when ahead, since a quiet ending then wins
                return (1 if owner.count(turn.seat) > owner.count(1 - turn.seat) else -1,)

    return max(turn.legal, key=appeal)


def gain(attacker: int, target: int, roll: int) -> int:
    """The pips that a throw costs the enemy, less those that it costs us. A die counts one more."""
    if roll > attacker:
        return -1 - (attacker == 1)
    return min(roll, target) + (roll >= target) - (attacker - roll)


if __name__ == "__main__":
    run(decide)
