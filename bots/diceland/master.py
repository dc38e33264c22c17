"""The house bot `master` for Diceland: it searches a turn or two, and asks a network from there.

A value is the bot's own chance of winning.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, lru_cache, partial
from itertools import combinations, product

from model.judge import Judge

from arena.sdk import Action, Game, State, Turn, run

# It counts work and never reads the clock, so that a seed replays on any machine.
WORK = 3000  # hexagons that the network may look at for one decision
FULL_MS = 100  # with less time for a move, it does less work
ATTACKS, REPLIES = 6, 2  # how many of its own attacks it searches, and of the enemy's
CLOSE = 0.03  # the two best throws or moves get a second look, if no more than this parts them
OPENING = 3  # the pips that it will give up so as to attack first


def decide(turn: Turn) -> Action:
    """Judges the likeliest actions first, until the work runs out."""
    if len(turn.legal) == 1:
        return turn.legal[0]
    state, search = turn.state, Search(turn)
    ranked, values = likeliest(state, turn.legal), []
    if state["phase"] == "place" and (hand := planned_hand(state, turn.seat)):
        state = state | {"hands": [hand if seat == turn.seat else state["hands"][seat] for seat in (0, 1)]}
        ranked = [action for action in ranked if action["place"] in hand[:-2]]
    with suppress(OutOfWork):
        worth = search.actions(state, deeper=False)
        for action in ranked[: ATTACKS if state["phase"] == "attack" else None]:
            values.append(worth(action))
        if state["phase"] in ("choose", "move"):
            first, second = sorted(range(len(values)), key=lambda at: -values[at])[:2]
            if values[first] - values[second] < CLOSE:
                return max(ranked[first], ranked[second], key=search.actions(state, deeper=True))
    return ranked[values.index(max(values)) if values else 0]


def planned_hand(state: State, seat: int) -> list[int] | None:
    """Our hand with the two dice to keep at its end, so long as the enemy has placed only its highest.

    Such an enemy will keep its lowest two, so the price of attacking first is known.
    """
    ours, theirs = state["hands"][seat], state["hands"][1 - seat]
    if any(
        owner == 1 - seat and pips < theirs[0]
        for owner, pips in zip(state["owner"], state["pips"], strict=True)
    ):
        return None
    needed = sum(theirs[-2:]) + (state["first"] != seat)
    worthwhile = [pair for pair in combinations(ours, 2) if needed <= sum(pair) <= sum(ours[-2:]) + OPENING]
    kept, hand = min(worthwhile, key=sum, default=ours[-2:]), ours.copy()
    for die in kept:
        hand.remove(die)
    return [*hand, *kept]


def likeliest(state: State, actions: list[Action]) -> list[Action]:
    """High dice first, or what gains the most pips."""
    pips = state["pips"]

    def promise(action: Action) -> float:
        match action:
            case {"attack": target, "with": attackers}:
                return mean_gain(pips[target], *(pips[at] for at in attackers))
            case {"use": roll, "on": at}:
                return gain(pips[at], pips[state["attack"]["target"]], roll)
        return action.get("place", 0)

    return sorted(actions, key=promise, reverse=True)


def gain(attacker: int, target: int, roll: int) -> int:
    return -1 if roll > attacker else roll - attacker + min(roll, target)


@cache
def mean_gain(target: int, *attackers: int) -> float:
    return expected(attackers, lambda die, roll: gain(die, target, roll), max)


def expected(
    attackers: Sequence[int], worth: Callable[[int, int], float], better: Callable[..., float]
) -> float:
    """The mean of `worth(attacker, roll)`, when the better attacker takes the better throw."""
    by_roll = [better(worth(attacker, roll) for attacker in attackers) for roll in range(1, 7)]
    return sum(map(better, product(by_roll, repeat=len(attackers)))) / 6 ** len(attackers)


class OutOfWork(Exception):
    pass


class Search:
    """`deeper` goes on through the next attack, where the network would otherwise be asked."""

    def __init__(self, turn: Turn) -> None:
        self.game, self.seat, self.judge = turn.game, turn.seat, judge_of(turn.game)
        self.work = WORK * min(1, turn.move_ms / FULL_MS)

    def actions(self, state: State, deeper: bool) -> Callable[[Action], float]:
        """Gives the value of any action in this state."""

        @cache  # a die may be in several attacks on one target
        def strike(target: int, at: int, roll: int) -> float:
            if roll > state["pips"][at] + 1:
                return strike(target, at, roll - 1)  # all misses are alike
            thrown, _ = self.game.apply(state, {"attack": target, "with": [at]})
            return self.value(self.game.land(thrown, [roll])[0], deeper)

        def worth(action: Action) -> float:
            if "attack" in action:
                return expected(action["with"], partial(strike, action["attack"]), self.better(state))
            return self.value(self.game.apply(state, action)[0], deeper)

        return worth

    def value(self, state: State, deeper: bool) -> float:
        phase = state["phase"]
        # The rules alone cost about a quarter of what the network does.
        self.work -= len(state["pips"]) / (4 if phase in ("move", "over") else 1)
        if self.work < 0:
            raise OutOfWork
        if phase == "over":
            return {self.seat: 1, None: 0.5}.get(self.game.winner(state), 0)
        if phase == "move":
            legal = self.game.legal(state)
            if state["quiet"] and not state["attack"] and "pass" in legal[-1]:
                legal = legal[-1:]  # the game ends, whatever is played
            return self.better(state)(self.value(self.game.apply(state, move)[0], deeper) for move in legal)
        if phase == "attack" and deeper:
            replies = likeliest(state, self.game.legal(state))[:REPLIES]
            return (
                self.better(state)(map(self.actions(state, deeper=False), replies)) + self.guess(state)
            ) / 2
        return self.guess(state)

    def guess(self, state: State) -> float:
        mover, hands = state["to_move"], state["hands"]
        dice = zip(state["owner"], state["pips"], strict=True)
        board = [pips if owner == mover else -pips for owner, pips in dice]
        if state["phase"] == "attack":
            chance = self.judge.fighting(board)
        else:
            chance = self.judge.placing(board, hands[mover], hands[1 - mover])
        return chance if mover == self.seat else 1 - chance

    def better(self, state: State) -> Callable[..., float]:
        return max if state["to_move"] == self.seat else min


@lru_cache(maxsize=1)
def judge_of(game: Game) -> Judge:
    return Judge(game.rules["map"])


if __name__ == "__main__":
    run(decide)
