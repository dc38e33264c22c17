"""The house bot `expert` for Battle Dice: exact fights, and rerolls by expected value.

It plays each skirmish for the *margin*: its dice left, less the enemy's. For speed a line is a
string of initials in alphabetical order, such as "aggpt".
"""

import json
from collections.abc import Iterable
from functools import cache, cached_property, lru_cache
from itertools import combinations, repeat, starmap
from operator import mul

from arena.sdk import Action, Game, Turn, load_game, run

EXACT_DICE = 5  # with more, there are too many pairs of lines to weigh them all
SAMPLES = 40
ROOMY_MS = 1000  # with this much on the clock, any one piece of work fits several times over


def decide(turn: Turn) -> Action:
    if turn.state["phase"] == "spend":
        return spend(turn)
    army, roomy = army_of(turn.game), turn.move_ms + turn.bank_ms >= ROOMY_MS
    mine, theirs = (spell(turn.state["lines"][seat] or []) for seat in (turn.seat, 1 - turn.seat))
    if turn.state["phase"] == "fight":
        fight = army.fight if roomy or len(mine + theirs) <= 2 * EXACT_DICE else army.quick_fight
        return min(turn.legal, key=lambda action: fight(without(theirs, action["kill"][0]), mine))
    choices = {without(mine, spell(action["reroll"])): action for action in turn.legal}
    if army.dice > EXACT_DICE or not (roomy or army.is_planned):
        return choices[keep_by_sampling(army, mine, theirs, turn)]
    if turn.state["general"] == turn.seat:
        return choices[army.plan.first_keep(mine, army.plan.hidden_worth)]
    return choices[army.plan.second_keep(mine, theirs)]


def spend(turn: Turn) -> Action:
    """Repairs when behind, unless damage ends the game or repair would waste points."""
    hq, lines, me = turn.state["hq"], turn.state["lines"], turn.seat
    points = len(lines[me]) - len(lines[1 - me])
    repair = points < hq[1 - me] and hq[me] < hq[1 - me] and hq[me] + points <= turn.game.rules["hq"]
    return {"spend": "repair" if repair else "damage"}


class Army:
    """The dice and the kill table of one set of rules, and the fights that follow from them."""

    def __init__(self, rules: str) -> None:
        options = json.loads(rules)
        self.dice: int = options["dice"]
        self.faces = spell(options["faces"])
        self.killed_by = {unit[0]: list(map(spell, ways)) for unit, ways in options["killed_by"].items()}
        self.reach = cache(self._reach)
        self.fight = lru_cache(maxsize=200_000)(self._fight)
        self.is_planned = False

    @cached_property
    def plan(self) -> "Plan":
        self.is_planned = True
        return Plan(self)

    def _reach(self, line: str) -> str:
        """The kinds of unit that a line can kill."""
        return "".join(
            target
            for target, groups in self.killed_by.items()
            if any(all(line.count(unit) >= group.count(unit) for unit in group) for group in groups)
        )

    def _fight(self, mover: str, other: str) -> int:
        """The mover's margin when both sides kill as well as they can."""
        if survivors := after_a_kill(other, self.reach(mover)):
            return -min(map(self.fight, survivors, repeat(mover)))
        if after_a_kill(mover, self.reach(other)):
            return -self.fight(other, mover)
        return len(mover) - len(other)

    def quick_fight(self, mover: str, other: str) -> int:
        """The mover's margin when both sides just kill the enemy's rarest kind."""
        sign, skips = 1, 0
        while skips < 2:
            targets = [unit for unit in self.reach(mover) if unit in other]
            skips = 0 if targets else skips + 1
            if targets:
                other = other.replace(min(targets, key=other.count), "", 1)
            mover, other, sign = other, mover, -sign
        return sign * (len(mover) - len(other))


class Plan:
    """What to keep, worked out once from every pair of lines.

    Margins here are the first general's, so the second general wants them low.
    """

    def __init__(self, army: Army) -> None:
        self.army = army
        self.odds = cache(self._odds)
        self.margins = cache(self._margins)
        self.thrown_worth = cache(self._thrown_worth)
        self.fresh = self.odds("")
        self.lines = list(self.fresh)

        # A line that is shown meets the second general's best answer to it.
        answered = [map(min, zip(*map(self.margins, keeps(line)), strict=True)) for line in self.lines]
        self.shown_worth = self._weigh(zip(*answered, strict=True), self.fresh.values())

        # A hidden line meets the best answer to a guess. Which lines are worth hiding depends on
        # that guess, and the guess on them, so let each adjust to the other a few times.
        self.guess = dict(self.fresh)
        for _ in range(3):
            self.hidden_worth = self._worth_against_guess()
            for line in self.lines:
                if self.first_keep(line, self.hidden_worth) == line:
                    self.guess[line] += 4 * self.fresh[line]

    def first_keep(self, line: str, hidden_worth: dict[str, float]) -> str:
        return max(
            keeps(line), key=lambda kept: hidden_worth[line] if kept == line else self.thrown_worth(kept)
        )

    def second_keep(self, line: str, enemy: str) -> str:
        """`enemy` is empty when the first general's line is hidden."""
        if enemy:
            place = self.lines.index(enemy)
            return min(keeps(line), key=lambda kept: self.margins(kept)[place])
        return min(keeps(line), key=self._against_guess)

    def _against_guess(self, kept: str) -> float:
        return sum(map(mul, self.margins(kept), self.guess.values()))

    def _thrown_worth(self, kept: str) -> float:
        return sum(chance * self.shown_worth[result] for result, chance in self.odds(kept).items())

    def _worth_against_guess(self) -> dict[str, float]:
        worth = cache(self._against_guess)
        answers = [self.margins(min(keeps(line), key=worth)) for line in self.lines]
        return self._weigh(zip(*answers, strict=True), self.fresh.values())

    def _weigh(self, rows: Iterable[Iterable[float]], chances: Iterable[float]) -> dict[str, float]:
        return {line: sum(map(mul, row, chances)) for line, row in zip(self.lines, rows, strict=True)}

    def _odds(self, kept: str) -> dict[str, float]:
        """The lines that can come of keeping some dice and throwing the rest."""
        if len(kept) == self.army.dice:
            return {kept: 1.0}
        odds: dict[str, float] = {}
        for face in self.army.faces:
            for line, chance in self.odds(spell(kept + face)).items():
                odds[line] = odds.get(line, 0) + chance / len(self.army.faces)
        return odds

    def _margins(self, kept: str) -> list[float]:
        """The expected margin of each of `lines`, against a second general who keeps `kept`."""
        if len(kept) == self.army.dice:
            return list(starmap(self.army.fight, map(bombard, self.lines, repeat(kept))))
        results = [self.margins(spell(kept + face)) for face in self.army.faces]
        return [sum(margins) / len(margins) for margins in zip(*results, strict=True)]


def keep_by_sampling(army: Army, mine: str, theirs: str, turn: Turn) -> str:
    """Gives up one die after another, for as long as that does better in some trial skirmishes."""
    leading, samples = turn.state["general"] == turn.seat, min(SAMPLES, 1 + turn.move_ms * 2 // 5)

    def throw() -> str:
        return "".join(turn.rng.choices(army.faces, k=army.dice))

    # Every choice faces the same trials, so that luck cancels out.
    trials = [(throw(), theirs or spell(throw())) for _ in range(samples)]

    @cache
    def worth(kept: str) -> int:
        pairs = [bombard(spell(kept + thrown[len(kept) :]), enemy) for thrown, enemy in trials]
        return sum(
            army.quick_fight(us, them) if leading else -army.quick_fight(them, us) for us, them in pairs
        )

    while (best := max([mine, *(without(mine, unit) for unit in mine)], key=worth)) != mine:
        mine = best
    return mine


@lru_cache(maxsize=1)
def army_of(game: Game) -> Army:
    return army_for(json.dumps({option: game.rules[option] for option in ("dice", "faces", "killed_by")}))


@lru_cache(maxsize=1)
def army_for(rules: str) -> Army:
    """A process plays many games by the same rules, so what it works out in one serves them all."""
    return Army(rules)


def bombard(one: str, other: str) -> tuple[str, str]:
    """Both lines, once each artillery has shot down a plane."""
    return one.replace("p", "", other.count("a")), other.replace("p", "", one.count("a"))


@cache
def after_a_kill(line: str, reach: str) -> list[str]:
    return [line.replace(unit, "", 1) for unit in reach if unit in line]


@cache
def keeps(line: str) -> list[str]:
    """Each distinct part of a line, the whole line first."""
    parts = (part for size in range(len(line), -1, -1) for part in combinations(line, size))
    return ["".join(part) for part in dict.fromkeys(parts)]


def spell(units: Iterable[str]) -> str:
    return "".join(sorted(unit[0] for unit in units))


def without(line: str, units: str) -> str:
    for unit in units:
        line = line.replace(unit, "", 1)
    return line


if __name__ == "__main__":
    _ = army_of(load_game("battle")).plan  # for the standard army, before the clock runs
    run(decide)
