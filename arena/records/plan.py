"""A tournament's plan, which is everything that is fixed before its first game."""

from collections import Counter
from collections.abc import Sequence

import msgspec

from arena.records.record import SERIES_GAMES, Conditions
from arena.stats.score import Tally


class Entrant(msgspec.Struct, frozen=True):
    """One version of a bot in a tournament's plan."""

    name: str
    version: int
    digest: str
    alias: str = ""  # If set, the alias is hashed in place of the name, so the name may change.

    @property
    def hashed_name(self) -> str:
        return self.alias or self.name

    def shown_as(self, name: str) -> "Entrant":
        """Return the entrant with a new name to show. The dice and the commitment still use the old one."""
        return msgspec.structs.replace(
            self, name=name, alias="" if name == self.hashed_name else self.hashed_name
        )


class TournamentPlan(msgspec.Struct, frozen=True, kw_only=True):
    """Everything about a tournament that is fixed before play: its rules, entrants and format.

    The tournament's commitment is a hash of this plan and the secret from which the dice come.
    """

    conditions: Conditions
    entrants: list[Entrant]
    format: str
    games: int  # in each pairing
    rounds: int | None = None
    budget: int | None = None
    history: list[Tally] = []  # the past games that a ladder starts from, with bots numbered as in `entrants`
    series_games: int = SERIES_GAMES
    fresh: bool = False
    seeded: bool = False  # whether the dice came from a given seed, and so could have been known beforehand

    def shown_as(self, names: Sequence[str]) -> "TournamentPlan":
        """Return the plan with new names for its entrants. Its commitment and its dice stay the same."""
        entrants = [entrant.shown_as(name) for entrant, name in zip(self.entrants, names, strict=True)]
        return msgspec.structs.replace(self, entrants=entrants)

    def labels(self) -> list[str]:
        """Return each entrant's name, with its version added where two versions of one bot play."""
        uses = Counter(entrant.name for entrant in self.entrants)
        return [e.name if uses[e.name] == 1 else f"{e.name}@{e.version}" for e in self.entrants]
