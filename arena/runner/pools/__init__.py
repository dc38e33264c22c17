"""Pools play series in parallel: `local` on this machine's cores, and `cluster` on a Dask cluster."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Sequence
from pathlib import Path
from typing import Self

from arena.analysis.evaluators import learned_model
from arena.bots import Bundle
from arena.records.record import Series, SeriesRecord, canonical
from arena.runner.build import BuildChoice, BuildError

Fetch = Callable[[str], Bundle]  # returns the bundle of a bot's files that has a given digest
Played = Generator[tuple[Series, SeriesRecord], None, None]
ATTEMPTS = 4  # a run stops when a series has failed this often through no fault of its bots


class Models:
    """The learned evaluators that one run sends to its workers. Each is read once, when first needed."""

    def __init__(self, results: Path | None) -> None:
        self._results = results
        self._by_conditions: dict[bytes, bytes | None] = {}

    def for_series(self, series: Series) -> bytes | None:
        if not (series.recording.luck or series.recording.judge):
            return None
        if (key := canonical(series.conditions)) not in self._by_conditions:
            self._by_conditions[key] = learned_model(series.conditions.load_game(), self._results)
        return self._by_conditions[key]


class Pool(ABC):
    """Workers that build bots and play series. Only one thread may use a pool at a time."""

    sandbox: str  # the name of the sandbox that confines the bots, or "none"
    results: Path | None = None  # the results folder, whose learned evaluators are sent to the workers

    @abstractmethod
    def prepare(self, bundle: Bundle) -> BuildChoice:
        """Build a bot before it plays, and return how it is run. Raise BuildError if it cannot be built."""

    def prepare_all(self, bundles: Sequence[Bundle]) -> list[BuildChoice | BuildError]:
        """Build several bots. A bot that cannot be built gets its error in the list."""
        return list(map(self._try_to_prepare, bundles))

    def _try_to_prepare(self, bundle: Bundle) -> BuildChoice | BuildError:
        try:
            return self.prepare(bundle)
        except BuildError as error:
            return error

    @abstractmethod
    def run(self, series: Iterable[Series], fetch: Fetch) -> Played:
        """Play the series, and yield each once, with its record, as it ends.

        Series are taken from the iterable only as workers need them, so it may be endless. A series whose
        worker dies or freezes is played again. Closing the generator stops the series that are in play.
        """

    def rest(self) -> None:  # noqa: B027
        """Free the memory of this machine's idle workers. The next run starts new ones."""

    @abstractmethod
    def close(self) -> None:
        """Stop the workers, or disconnect from them."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
