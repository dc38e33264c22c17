"""Explains a game's result as a starting chance of winning, plus what luck and mistakes added or took."""

from typing import NamedTuple

_CLOSE = 70  # A game was won on its last throw if the winner's chance before that was at most this.


class Account(NamedTuple):
    """How one seat's chance of winning got from its start to the result, in whole percentage points.

    The other fields add up to `result`.
    """

    start: int
    luck: int  # in both seats' throws
    own_mistakes: int
    rival_mistakes: int
    unconfirmed: int  # the estimated cost of both seats' errors that are not named as mistakes
    forfeit: int
    unexplained: int
    result: int

    def rows(self, own: str, rival: str) -> list[tuple[str, str]]:
        """Return the label and figure of each line of the account's table, given the two seats' names."""
        changes = [
            ("Luck", self.luck),
            (f"Mistakes by {own}", self.own_mistakes),
            (f"Mistakes by {rival}", self.rival_mistakes),
            ("Unconfirmed errors", self.unconfirmed),
            *([("Forfeit", self.forfeit)] if self.forfeit else []),
            ("Unexplained", self.unexplained),
        ]
        return [
            ("Starting chance", str(self.start)),
            *((label, _signed(change)) for label, change in changes),
            ("Result", str(self.result)),
        ]

    def cause(self, before_last_throw: int) -> str:
        """Say how the seat won, in words that follow "won", given its chance before the last throw.

        Luck or play is named only if it outweighs the other by more than the unexplained part.
        """
        if before_last_throw <= _CLOSE:
            return f"on the last throw, from {before_last_throw}%"
        mistakes = self.own_mistakes + self.rival_mistakes
        play, doubt = mistakes + self.unconfirmed, abs(self.unexplained)
        if play - doubt > max(self.luck, 0):
            return "by playing better" if self.luck >= 0 else "by playing better, against the dice"
        if self.luck - doubt > max(play, 0):
            return (
                "by the dice, though it played worse" if max(play, mistakes) <= -5 else "mostly by the dice"
            )
        return "with no one clear cause"

    def in_words(self, own: str) -> str:
        """Give the account's figures in one sentence."""
        forfeit = f"the forfeit {_signed(self.forfeit)}, " if self.forfeit else ""
        return (
            f"In points of win chance, {own} started at {self.start}: luck {_signed(self.luck)}, "
            f"its own mistakes {_signed(self.own_mistakes)}, its opponent's {_signed(self.rival_mistakes)}, "
            f"unconfirmed errors {_signed(self.unconfirmed)}, {forfeit}"
            f"and {_signed(self.unexplained)} that the judge cannot explain."
        )


def _signed(change: int) -> str:
    return f"{change:+}" if change else "0"
