"""The worker that every kind of pool runs. It plays one series at a time, on a core of its own."""

import gc
import logging
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NoReturn, Self

from msgspec.structs import replace

from arena.analysis.series import analyse, load_evaluator
from arena.records.record import Reanalysis, Series, SeriesRecord
from arena.runner.build import Program, openspiel
from arena.runner.launcher import InfrastructureError, Launcher, Resources
from arena.runner.referee.process import BotProcess
from arena.runner.referee.referee import Player, Referee

log = logging.getLogger(__name__)


class Worker:
    """Plays series of games, one at a time, and works out their luck and mistakes if asked to.

    It pins the thread that creates it to a core, so create it on the playing thread.
    """

    def __init__(self, cache: Path | None = None) -> None:
        self._cache = cache  # Evaluators keep their tables in this folder.
        self._launcher = Launcher()
        self._core = self._launcher.claim_core()
        gc.set_threshold(100_000)  # a game keeps every state until it ends, and makes no cycles

    def run(
        self, series: Series, programs: Sequence[Program | Player], model: bytes | None = None
    ) -> SeriesRecord:
        if series.number == 0:  # The other workers play meanwhile, and then find its tables in the cache.
            load_evaluator(series, self._cache, model)
        record = (
            SeriesRecord(series.recorded) if isinstance(series, Reanalysis) else self._play(series, programs)
        )
        record.analysis = analyse(series, record.games, self._cache, model)
        forfeits = sum(game.forfeiter is not None for game in record.games)
        log.info(
            "series %d: %d games on core %s, %d forfeited", series.number, series.games, self._core, forfeits
        )
        return record

    def _play(self, series: Series, programs: Sequence[Program | Player]) -> SeriesRecord:
        """Play a series.

        Raise InfrastructureError if the machine failed a bot, so that the series is not recorded.
        """
        resources = Resources(series.conditions.limits.memory_mb)
        started: dict[int, BotProcess] = {}  # This holds the latest process in each seat.

        def launch(seat: int) -> Player:
            if isinstance(program := programs[seat], Program):
                program = openspiel.for_game(program, series.conditions.game)
                spec = program.launch_spec_for_seat(seat, resources, self._core)
                started[seat] = BotProcess(self._launcher, spec)
                return started[seat]
            return program

        try:
            record = Referee(_with_all_params(series, programs), launch).run()
        except InfrastructureError:
            for process in started.values():
                with suppress(InfrastructureError):
                    process.close()
            _require_intact(programs)  # If files are missing, report that as the likelier and clearer cause.
            raise
        _require_intact(programs)
        return record

    def abort(self) -> NoReturn:
        """Kill the bots and end this process, even in mid-series. Call it from another thread."""
        self._launcher.abort()
        os._exit(1)

    def close(self) -> None:
        self._launcher.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _with_all_params(series: Series, programs: Sequence[Program | Player]) -> Series:
    """Return the series with each bot's declared parameters filled in, where it does not override them."""
    bots = tuple(
        replace(bot, params=program.params | bot.params) if isinstance(program, Program) else bot
        for bot, program in zip(series.bots, programs, strict=True)
    )
    return replace(series, bots=bots)


def _require_intact(programs: Sequence[Program | Player]) -> None:
    if not all(program.intact() for program in programs if isinstance(program, Program)):
        raise InfrastructureError("a bot's files were deleted from the cache while it played.")
