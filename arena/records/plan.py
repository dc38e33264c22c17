"""A tournament's plan."""

from collections import Counter
from collections.abc import Sequence

import msgspec

from arena.records.record import SERIES_GAMES, Conditions
from arena.stats.score import Tally


class Entrant(msgspec.Struct, frozen=True):
    name: str
    version: int
    digest: str
    alias: str = ""  # what is hashed in place of the name, which is then free to change

    @property
    def hashed_name(self) -> str:
        return self.alias or self.name

    def shown_as(self, name: str) -> "Entrant":
        return msgspec.structs.replace(
            self, name=name, alias="" if name == self.hashed_name else self.hashed_name
        )


class Plan(msgspec.Struct, frozen=True, kw_only=True):
    """All that is fixed before the first game."""

    conditions: Conditions
    entrants: list[Entrant]
    format: str
    games: int  # for each pairing
    rounds: int | None = None
    budget: int | None = None
    history: list[Tally] = []  # by place in `entrants`, for a format that starts from past games
    series_games: int = SERIES_GAMES
    fresh: bool = False
    seeded: bool = False  # the secret came from --seed, so it could have been known beforehand

    def shown_as(self, names: Sequence[str]) -> "Plan":
        """With the same commitment and the same dice."""
        entrants = [entrant.shown_as(name) for entrant, name in zip(self.entrants, names, strict=True)]
        return msgspec.structs.replace(self, entrants=entrants)

    def labels(self) -> list[str]:
        """Each entrant's name, with its version where two versions of one bot play."""
        uses = Counter(entrant.name for entrant in self.entrants)
        return [e.name if uses[e.name] == 1 else f"{e.name}@{e.version}" for e in self.entrants]
