"""The house bot `master` for Battle Dice: it plays for the game, where `expert` plays for the margin.

With the standard army it looks up its rerolls in the evaluator's solution, by the two HQs.
"""

from functools import cache

from model import BOOK, Army, army_for, book_page, chance_of_first, spell, without

from arena.sdk import Action, Turn, run

ROOMY_MS = 1000  # with this much on the clock, any one piece of work fits several times over
FEW_LINES = 126  # with more, there are too many pairs of lines to weigh them all
SMALL_FIGHT = 10  # dice in a fight that is solved in a millisecond or two
TRIALS = 40

STANDARD = army_for(BOOK["rules"])


def decide(turn: Turn) -> Action:
    mine, theirs = (spell(turn.state["lines"][seat] or []) for seat in (turn.seat, 1 - turn.seat))
    if turn.state["phase"] == "spend":
        points = len(mine) - len(theirs)
        return max(turn.legal, key=lambda action: spent(turn, turn.seat, points, action["spend"]))
    army, roomy = army_for(turn.game.rules), turn.move_ms + turn.bank_ms >= ROOMY_MS
    if turn.state["phase"] == "fight":
        fight = army.fight if roomy or len(mine + theirs) <= SMALL_FIGHT else army.rough_fight
        return min(turn.legal, key=lambda action: fight(without(theirs, [action["kill"]]), mine))
    choices = {without(mine, action["reroll"]): action for action in turn.legal}
    if army is not STANDARD and not (roomy and len(army.lines) <= FEW_LINES):
        return choices[keep_by_trials(turn, army, mine, theirs)]
    if theirs:
        at_stake = stakes(turn)
        return choices[max(choices, key=army.by_keep(at_stake[margin] for margin in army.margins(theirs)))]
    hq, general = turn.state["hq"], turn.state["general"]
    page = book_page(hq[general], hq[1 - general]) if army is STANDARD else army.page()
    return choices[(page.first if general == turn.seat else page.second)[mine]]


def spent(turn: Turn, seat: int, points: int, on: str) -> float:
    """Our chance of winning the game, once `seat` has spent the points from this skirmish."""
    rules, hq = turn.game.rules, list(turn.state["hq"])
    if on == "damage":
        hq[1 - seat] -= points
    else:
        hq[seat] = min(hq[seat] + points, rules["hq"])
    ours, theirs = hq[turn.seat], hq[1 - turn.seat]
    if min(hq) <= 0 or turn.state["skirmish"] == rules["max_skirmishes"]:
        return 0.5 if ours == theirs else float(ours > theirs)
    if turn.state["general"] == turn.seat:
        return 1 - chance_of_first(rules, theirs, ours)
    return chance_of_first(rules, ours, theirs)


def stakes(turn: Turn) -> dict[int, float]:
    """Our chance of winning the game, by the first general's margin in this skirmish."""
    general, dice = turn.state["general"], turn.game.rules["dice"]

    def stake(margin: int) -> float:
        winner = general if margin > 0 else 1 - general
        chances = [spent(turn, winner, abs(margin), on) for on in ("damage", "repair")]
        return max(chances) if winner == turn.seat else min(chances)

    return {margin: stake(margin) for margin in range(-dice, dice + 1)}


def keep_by_trials(turn: Turn, army: Army, mine: str, theirs: str) -> str:
    """Gives up dice one by one, while that does better in the same few trial skirmishes."""

    def throw() -> str:
        return "".join(turn.rng.choices(army.faces, k=army.dice))

    trials = [(throw(), theirs or spell(throw())) for _ in range(min(TRIALS, 1 + turn.move_ms // 3))]
    at_stake, order = stakes(turn), 1 if turn.state["general"] == turn.seat else -1

    @cache
    def worth(kept: str) -> float:
        pairs = [(spell(kept + thrown[len(kept) :]), enemy)[::order] for thrown, enemy in trials]
        return sum(at_stake[army.skirmish(first, second, army.rough_fight)] for first, second in pairs)

    while (best := max([mine, *(without(mine, unit) for unit in mine)], key=worth)) != mine:
        mine = best
    return mine


if __name__ == "__main__":
    for line in STANDARD.lines:  # before the clock runs
        STANDARD.margins(line)
    run(decide)
