"""What the organiser asks of a cluster's worker, and the process there that does it.

That is a process of its own, one for each of the worker's threads. So Dask's threads never hold up
a referee while a bot's clock runs, and a job can be stopped at any point.
"""

import fcntl
import logging
import os
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib import metadata
from multiprocessing.connection import Connection
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Literal, NamedTuple

from arena.bots import Bundle
from arena.errors import ArenaError
from arena.records.record import Series, SeriesRecord
from arena.runner.build import SANDBOXES, BuildError, Choice, Program, Workshop
from arena.runner.referee.worker import Worker

log = logging.getLogger(__name__)
VERSION = metadata.version("dice-arena")
IDLE_SECONDS = 60  # and the process ends, giving up its core


class Demands(NamedTuple):
    """Sent with every job, as a worker may be replaced at the same address."""

    version: str
    sandbox: str  # as --sandbox
    weakest: str  # of SANDBOXES, that "auto" may come to
    log_level: int


class Job(NamedTuple):
    """Meet the demands, build these bundles, and play the series if there is one."""

    demands: Demands
    bundles: tuple[str, ...] = ()
    series: Series | None = None


class Reply(NamedTuple):
    # unfit: no job would do better there. unbuilt: nor any with that bundle. failed: another try may.
    status: Literal["done", "unfit", "unbuilt", "failed"]
    problem: str = ""
    unbuilt: str = ""  # a digest
    sandbox: str = ""
    record: SeriesRecord | None = None
    choices: tuple[Choice, ...] = ()  # for each of the job's bundles
    logs: tuple[tuple[int, str], ...] = ()


class _Desk(logging.Handler):
    """Does one job at a time, and gathers its log."""

    def __init__(self, cache: Path, private: tuple[Path, ...]) -> None:
        super().__init__()
        self._cache, self._private = cache, private
        self._workshops: dict[str, Workshop] = {}
        self._logs: list[tuple[int, str]] = []
        self._pinned = ThreadPoolExecutor(1)  # a Worker pins its thread, and builds should not be
        self._worker = self._pinned.submit(Worker, cache).result()
        logging.getLogger("arena").addHandler(self)

    def emit(self, record: logging.LogRecord) -> None:
        self._logs.append((record.levelno, self.format(record)))

    def answer(self, pickled_job: bytes, archives: dict[str, bytes]) -> Reply:
        self._logs.clear()
        try:
            reply = self._do(pickle.loads(pickled_job), archives)
        except Exception as error:
            reply = Reply("unfit", _in_words(error))
        return reply._replace(logs=tuple(self._logs))

    def _do(self, job: Job, archives: dict[str, bytes]) -> Reply:
        workshop = self._workshop(job.demands)
        if job.series:
            job.series.conditions.load_game()
        programs = []
        for digest in job.bundles:
            try:
                programs.append(self._program(workshop, digest, archives.get(digest)))
            except BuildError as error:
                return Reply("unbuilt", str(error), digest)
            except FileNotFoundError as error:  # the next job will bring it again
                return Reply("failed", f"{error.filename} is gone from the worker's cache.")
        choices = tuple(program.choice for program in programs)
        if not job.series:
            return Reply("done", sandbox=workshop.sandbox, choices=choices)
        try:
            record = self._pinned.submit(self._worker.run, job.series, programs).result()
        except Exception as error:
            return Reply("failed", _in_words(error))
        return Reply("done", sandbox=workshop.sandbox, record=record, choices=choices)

    def _workshop(self, demands: Demands) -> Workshop:
        if demands.version != VERSION:
            raise ArenaError(f"It has Dice Arena {VERSION}. Install {demands.version}, and restart it.")
        logging.getLogger("arena").setLevel(demands.log_level)
        if demands.sandbox not in self._workshops:
            self._workshops[demands.sandbox] = Workshop(self._cache, demands.sandbox, self._private)
        workshop = self._workshops[demands.sandbox]
        if workshop.sandbox in SANDBOXES[SANDBOXES.index(demands.weakest) + 1 :]:
            raise ArenaError(
                f"Its sandbox is {workshop.sandbox}, and play began in {demands.weakest}. "
                "`arena doctor` there says how to get that."
            )
        return workshop

    def _program(self, workshop: Workshop, digest: str, archive: bytes | None) -> Program:
        """The archive is kept for the worker's other processes, which are not sent it."""
        path = self._cache / f"{digest}.zip"
        if archive is not None and not path.exists():
            self._cache.mkdir(parents=True, exist_ok=True)
            draft = path.with_suffix(f".{os.getpid()}")
            draft.write_bytes(archive)
            draft.rename(path)
            log.info("received bundle %.12s, %d bytes", digest, len(archive))
        if program := workshop.prepared(digest):
            return program
        with path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_EX)  # one builds, and the others find it built
            return workshop.prepare(Bundle(digest, file.read()))


def _in_words(error: Exception) -> str:
    if isinstance(error, ArenaError | OSError):
        return str(error)
    log.info("a job failed", exc_info=error)
    return f"{error!r}. --verbose shows where."


def serve(descriptor: str, cache: str, *private: str) -> None:
    """Answers jobs until the line is closed, even in mid-job. The wardens then end the bots."""
    line = Connection(int(descriptor))
    jobs: SimpleQueue[tuple[bytes, dict[str, bytes]]] = SimpleQueue()

    def listen() -> None:
        with suppress(EOFError, OSError):
            while True:
                jobs.put(line.recv())
        os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    desk = _Desk(Path(cache), tuple(map(Path, private)))
    with suppress(Empty, ConnectionError):
        while True:
            line.send(desk.answer(*jobs.get(timeout=IDLE_SECONDS)))
