"""Where series run: on this machine's cores, or on a cluster."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Sequence
from typing import Self

from arena.bots import Bundle
from arena.records.record import Series, SeriesRecord
from arena.runner.build import BuildError, Choice

Fetch = Callable[[str], Bundle]  # a bundle by its digest
Played = Generator[tuple[Series, SeriesRecord], None, None]


class Pool(ABC):
    """For one thread at a time."""

    sandbox: str  # what confines the bots, for the record; "none" if nothing does

    @abstractmethod
    def prepare(self, bundle: Bundle) -> Choice:
        """Builds a bot before it is needed. Raises BuildError if it cannot be run."""

    def prepare_all(self, bundles: Sequence[Bundle]) -> list[Choice | BuildError]:
        return list(map(self._built, bundles))

    def _built(self, bundle: Bundle) -> Choice | BuildError:
        try:
            return self.prepare(bundle)
        except BuildError as error:
            return error

    @abstractmethod
    def run(self, series: Iterable[Series], fetch: Fetch) -> Played:
        """Yields each series once, as it ends, taking no more from `series` than it can start.

        A series whose worker dies is played again. Closing the generator stops what is in play.
        """

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
