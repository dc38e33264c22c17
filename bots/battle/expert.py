"""The house bot `expert` for Battle Dice: exact fights, and rerolls by expected value.

It plays each skirmish for the *margin*: its dice left, less the enemy's. For speed a line is a
string of initials in alphabetical order, such as "aggpt".
"""

import gc
import json
from collections.abc import Iterable
from functools import cache, cached_property, lru_cache
from itertools import combinations, combinations_with_replacement, repeat
from operator import mul
from typing import NamedTuple

from arena.sdk import Action, Game, Turn, load_game, run

EXACT_DICE = 5  # with more, there are too many pairs of lines to weigh them all
SAMPLES = 40
ROOMY_MS = 1000  # with this much on the clock, any one piece of work fits several times over
BOOK_MS = 20  # the same, for the standard army

# The opening book: the `Plan` of the standard army, which takes longer to work out than a game does to play.
# Each word is a line, with the dice to keep in capitals.
FIRST_KEEPS = """
Aaaaa AaaaC AaaaG Aaaap AaaaT AAACC AaaCg AaaCp AAACT AaaGG AaaGp AaaGT Aaapp AaapT AAATT AACCC AACCG AACCP
AACCT AACGG AaCgp AACgT AaCpp AACpT AACTT AAGGG AaGGp AAGGT AaGpp AaGpT AAGTT Aappp AAPPT AAPTT AATTT ACCCC
ACCCG ACCCP ACCCT ACCGG ACCgP ACCgT ACCPP ACCPT ACCTT ACGGG ACGGp ACGGT ACGPP ACgpT ACgTT ACPPP ACPPT ACPTT
ACTTT AGGGG AGGGp AGGGT AGGpp AGGpT AGGTT AGppp AGPPT AGpTt AGTtt Apppp APPPT APPTT ApTtt ATttt ccccc ccccG
ccccp cccct cccGG cccGp cccGt CCCPP CCCPT CCCTT CCGGG ccGGp ccGGt CCGPP ccGpt CCGTT CCPPP CCPPT CCPTT CCTTT
CGGGG cGGGp CGGGT cGGpp cGGpt cGGtt CGPPP CGPPT cGptt cGttt CPPPP CPPPT CPPTT CPTTT CTTTT GGGGG GGGGP GGGGT
GGGpp GGGpt GGGTT GGppp GGppt GGptt GGttt GPPPP GPPPT GPPTT Gpttt Gtttt PPPPP PPPPT PPPTT PPTTT ptttt ttttt
"""
BLIND_KEEPS = """
Aaaaa AAaaC AaaaG Aaaap AAaaT AAaCC AAaCg AAaCp AAaCT AaaGG AaaGp AAaGT aaaPP AAapT AAaTT AACCC AACCg AACCp
AACCT AacGG AACgp AACgT AACpp AACpT AACTT AaGGG AaGGp AAGGT AaGpp AAGpT AAgTT aaPPP AAppT AApTT AATTT ACCCc
ACCCg ACCCP ACCCT AccGG ACCgp ACCgT ACCPP ACCpT ACCTT AcGGG AcGGp ACggT ACgpp ACgpT ACgTT aCPPP ACPPT ACpTT
ACTTt AGGGG AGGGp AGGGt AGGpp AGGpt AGGtt agPPP AgppT AgpTT AgTTt APPPP aPPPT AppTT ApTTt ATTtt ccccc ccccG
CCCCP CCccT cccGG cccGp CCcgT CCcPP CCcPT CCcTT ccGGG ccGGp ccGGt CCgPP CCgPT CCgTT CCPPP CCPPT CCPTT CCTTT
cGGGG cGGGp cGGGt cGGpp cGGpt cGGtt CgPPP CgPPT CgpTT CgTTt CPPPp CPPPT CPPTT CpTTt CTTtt GGGGG GGGGp GGGGt
GGGpp GGGpt GGGtt GGPPP GGppt GGptt GGttt gPPPp gPPPT gPPTT Gpttt Gtttt PPPPP PPPpT PPPTT PPTTt ptttt ttttt
"""


def decide(turn: Turn) -> Action:
    if turn.state["phase"] == "spend":
        return spend(turn)
    army, clock = army_of(turn.game), turn.move_ms + turn.bank_ms
    mine, theirs = (spell(turn.state["lines"][seat] or []) for seat in (turn.seat, 1 - turn.seat))
    if turn.state["phase"] == "fight":
        is_quick = len(mine + theirs) <= 2 * EXACT_DICE
        fight = army.fight if is_quick or clock >= ROOMY_MS else army.quick_fight
        return min(turn.legal, key=lambda action: fight(without(theirs, action["kill"][0]), mine))
    choices = {without(mine, spell(action["reroll"])): action for action in turn.legal}
    if army.dice > EXACT_DICE or clock < (BOOK_MS if army.book else ROOMY_MS):
        return choices[keep_by_sampling(army, mine, theirs, turn)]
    is_first = turn.state["general"] == turn.seat
    if theirs and not is_first:
        return choices[min(keeps(mine), key=army.margins(theirs).__getitem__)]
    army.book = army.book or Plan(army).book()
    return choices[(army.book.first if is_first else army.book.blind)[mine]]


def spend(turn: Turn) -> Action:
    """Repairs when behind, unless damage ends the game or repair would waste points."""
    hq, lines, me = turn.state["hq"], turn.state["lines"], turn.seat
    points = len(lines[me]) - len(lines[1 - me])
    repair = points < hq[1 - me] and hq[me] < hq[1 - me] and hq[me] + points <= turn.game.rules["hq"]
    return {"spend": "repair" if repair else "damage"}


class Book(NamedTuple):
    """What to keep of each line, without seeing the enemy's."""

    first: dict[str, str]  # for the first general
    blind: dict[str, str]  # for the second general, when the first has hidden its line


class Army:
    """The dice and the kill table of one set of rules, and the fights that follow from them."""

    def __init__(self, rules: str) -> None:
        options = json.loads(rules)
        self.dice: int = options["dice"]
        self.faces = spell(options["faces"])
        self.killed_by = {unit[0]: list(map(spell, ways)) for unit, ways in options["killed_by"].items()}
        self.reach = cache(self._reach)
        self.fight = lru_cache(maxsize=200_000)(self._fight)
        self.odds = cache(self._odds)
        self.margins = cache(self._margins)
        is_standard = rules == army_rules(load_game("battle"))
        self.book = Book(read(FIRST_KEEPS), read(BLIND_KEEPS)) if is_standard else None

    @cached_property
    def parts(self) -> dict[str, list[str]]:
        """Every part of a line, the longest first, with what one more die can make of it."""
        parts: dict[str, list[str]] = {}
        for size in reversed(range(self.dice)):
            for kept in map("".join, combinations_with_replacement(sorted(set(self.faces)), size)):
                parts[kept] = [spell(kept + face) for face in self.faces]
        return parts

    @cached_property
    def lines(self) -> list[str]:
        return list(map("".join, combinations_with_replacement(sorted(set(self.faces)), self.dice)))

    def _margins(self, first: str) -> dict[str, float]:
        """The expected margin of the first general's line, by what the second general keeps."""
        margins: dict[str, float] = {line: self.fight(*bombard(first, line)) for line in self.lines}
        for kept, results in self.parts.items():
            margins[kept] = sum(map(margins.__getitem__, results)) / len(results)
        return margins

    def _odds(self, kept: str) -> dict[str, float]:
        """The lines that can come of keeping some dice and throwing the rest."""
        if len(kept) == self.dice:
            return {kept: 1.0}
        odds: dict[str, float] = {}
        for result in self.parts[kept]:
            for line, chance in self.odds(result).items():
                odds[line] = odds.get(line, 0) + chance / len(self.faces)
        return odds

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
    """Works out an army's `Book` from every pair of lines.

    Margins here are the first general's, so the second general wants them low.
    """

    def __init__(self, army: Army) -> None:
        self.army, self.fresh = army, army.odds("")
        self.thrown_worth = cache(self._thrown_worth)
        # By what the second general keeps, the margin of each of the first general's lines.
        by_line = [army.margins(line) for line in self.fresh]
        self.margins = {kept: [margins[kept] for margins in by_line] for kept in by_line[0]}

        # A line that is shown meets the second general's best answer to it.
        options = [[self.margins[kept] for kept in keeps(line)] for line in self.fresh]
        self.shown_worth = self._weigh(map(min, zip(*margins, strict=True)) for margins in options)

        # A hidden line meets the best answer to a guess. Which lines are worth hiding depends on
        # that guess, and the guess on them, so let each adjust to the other a few times.
        self.guess = dict(self.fresh)
        for _ in range(3):
            self.hidden_worth = self._weigh(self.margins[kept] for kept in self._blind_keeps().values())
            for line in self.fresh:
                if self._first_keep(line) == line:
                    self.guess[line] += 4 * self.fresh[line]

    def book(self) -> Book:
        return Book({line: self._first_keep(line) for line in self.fresh}, self._blind_keeps())

    def _first_keep(self, line: str) -> str:
        hidden = self.hidden_worth[line]
        return max(keeps(line), key=lambda kept: hidden if kept == line else self.thrown_worth(kept))

    def _blind_keeps(self) -> dict[str, str]:
        worth = {kept: sum(map(mul, margins, self.guess.values())) for kept, margins in self.margins.items()}
        return {line: min(keeps(line), key=worth.__getitem__) for line in self.fresh}

    def _thrown_worth(self, kept: str) -> float:
        return sum(chance * self.shown_worth[result] for result, chance in self.army.odds(kept).items())

    def _weigh(self, answers: Iterable[Iterable[float]]) -> dict[str, float]:
        """Each line's mean margin, given its margin against the answer from each second general's line."""
        rows = zip(self.fresh, zip(*answers, strict=True), strict=True)
        return {line: sum(map(mul, row, self.fresh.values())) for line, row in rows}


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
    return army_for(army_rules(game))


def army_rules(game: Game) -> str:
    return json.dumps({option: game.rules[option] for option in ("dice", "faces", "killed_by")})


@lru_cache(maxsize=1)
def army_for(rules: str) -> Army:
    """A process plays many games by the same rules, so what it works out in one serves them all."""
    return Army(rules)


def read(book: str) -> dict[str, str]:
    return {word.lower(): "".join(filter(str.isupper, word)).lower() for word in book.split()}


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
    gc.disable()  # one sweep of the tables can outlast a short clock, and they are never garbage
    run(decide)
