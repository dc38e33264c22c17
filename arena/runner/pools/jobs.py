"""The worker's side of a cluster: the jobs that it is sent, and the processes that do them.

Each thread of a Dask worker passes its job to a child process, the job process. So Dask's own threads never
hold up a referee while a bot's clock runs, and a job can be stopped at any point.
"""

import logging
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib import metadata
from multiprocessing import Pipe
from pathlib import Path
from queue import SimpleQueue
from typing import Any, Literal, NamedTuple

from arena.bots import Bundle, libraries
from arena.bots.languages import LANGUAGES
from arena.errors import ArenaError, Hint
from arena.records.record import Series, SeriesRecord
from arena.runner.build import SANDBOXES, BuildCache, BuildChoice, BuildError, Program
from arena.runner.pools import logs
from arena.runner.pools.logs import Connection
from arena.runner.pools.processes import Watchdog, send_heartbeats
from arena.runner.referee.worker import Worker
from arena.support.files import write_whole

log = logging.getLogger(__name__)
VERSION = metadata.version("dice-arena")
IDLE_SECONDS = 60  # after which an idle job process is ended, to give up its claim to a core
_BOOT = "import sys; from arena.runner.pools.jobs import serve; serve(*sys.argv[1:])"
_idle: dict["_JobProcess", threading.Timer] = {}  # each with the timer that will end it


class Requirements(NamedTuple):
    """What a cluster's worker must have to take jobs. Each job carries this, as a worker may restart."""

    version: str  # of Dice Arena
    libraries: str  # as `libraries_on_offer` gives them
    sandbox: str  # the one asked for: a name, "auto" or "none"
    weakest_sandbox: str  # the weakest that "auto" may choose
    log_level: int


class Job(NamedTuple):
    """A request to a cluster's worker to build some bots and, if there is a series, to play it.

    With no bots and no series, it is a self-test, which only checks that the worker meets the requirements.
    """

    requirements: Requirements
    bundles: tuple[str, ...] = ()  # their digests
    series: Series | None = None
    model: bytes | None = None  # the learned evaluator for the series


class Reply(NamedTuple):
    """The outcome of a job. Its status is one of:

    - done: the bots were built, and the series was played;
    - unfit: this worker can do no job, for example because it has no sandbox;
    - unbuilt: this worker cannot build the bundle `unbuilt`, though another worker might;
    - failed: something went wrong that may not happen again;
    - recalled: the job was taken back from a sound worker, and is to be sent again.
    """

    status: Literal["done", "unfit", "unbuilt", "failed", "recalled"]
    problem: str = ""
    unbuilt: str = ""  # a bundle's digest
    hint: Hint | None = None  # of the error in building that bundle
    sandbox: str = ""
    record: SeriesRecord | None = None
    choices: tuple[BuildChoice, ...] = ()  # how each of the job's bots is run
    logs: tuple[tuple[int, str], ...] = ()  # the level and the text of each record logged during the job


def libraries_on_offer() -> str:
    """Return the names in this machine's ARENA_LIBRARIES, in a form that two machines can compare."""
    names = {Path(name).name for language in LANGUAGES for name in libraries.names_on_offer(language)}
    return ", ".join(sorted(names)) or "none"


def run_job(pickled_job: bytes, archives: dict[str, bytes]) -> bytes:
    """Have a child process do a `Job`, and return its pickled `Reply`. This is the task that Dask runs."""
    from distributed import Status, get_worker  # a job process imports this module too, but needs no Dask

    worker: Any = get_worker()
    task = worker.state.tasks[worker.get_current_task()]

    def is_wanted() -> bool:
        # Dask cannot stop a thread. It only marks the task as cancelled, also when it loses the client.
        return task.state != "cancelled" and worker.status not in (Status.closing, Status.closed)

    try:
        process, timer = _idle.popitem()
        timer.cancel()
    except KeyError:
        process = _JobProcess(worker)
    reply = process.ask(pickled_job, archives, is_wanted)
    if pickle.loads(reply).status == "failed":
        process.close()  # the next job gets a new process, in case the fault lies in this one
    else:
        _keep_idle(process)
    return reply


def _keep_idle(process: "_JobProcess") -> None:
    def end() -> None:
        if _idle.pop(process, None):
            process.close()

    timer = threading.Timer(IDLE_SECONDS, end)
    timer.daemon = True
    _idle[process] = timer
    timer.start()


class _JobProcess:
    """A Dask worker's handle on a child process that builds bots and plays series, one job at a time.

    It uses `subprocess`, because `multiprocessing` lets no daemon, such as a Dask worker, have children.
    """

    def __init__(self, worker: Any) -> None:
        cache = os.path.join(worker.local_directory, "arena")  # Dask removes that folder with the worker
        # Bots must not read the worker's TLS key, with which they could run code on the whole cluster.
        key = worker.security.tls_worker_key or worker.security.tls_worker_cert
        private = [key] if key and os.path.isfile(key) else []
        self._pipe, child_pipe = Pipe()
        heartbeat_reader, heartbeat_writer = Pipe(duplex=False)
        with child_pipe, heartbeat_writer:
            descriptors = [child_pipe.fileno(), heartbeat_writer.fileno()]
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _BOOT, *map(str, descriptors), cache, *private],
                pass_fds=descriptors,
                stdin=subprocess.DEVNULL,
                start_new_session=True,
            )
        self._watchdog = Watchdog(heartbeat_reader, self._process.pid, self._process.kill)

    def ask(self, pickled_job: bytes, archives: dict[str, bytes], is_wanted: Callable[[], bool]) -> bytes:
        """Send a job to the child process, and return its pickled `Reply`.

        The reply is a failure if the process dies, or if the job is cancelled, so that `is_wanted` is false.
        """
        with suppress(EOFError, OSError):
            self._pipe.send((pickled_job, archives))
            while is_wanted():
                if self._pipe.poll(0.2):
                    return self._pipe.recv_bytes()
        return pickle.dumps(Reply("failed", self._watchdog.cause_of_death))

    def close(self) -> None:
        self._pipe.close()
        self._process.kill()
        self._process.wait()


def serve(pipe_descriptor: str, heartbeat_descriptor: str, cache: str, *private: str) -> None:
    """Do the jobs that a Dask worker sends until it closes the pipe. A job process runs only this."""
    pipe = Connection(int(pipe_descriptor))
    send_heartbeats(Connection(int(heartbeat_descriptor)))
    jobs: SimpleQueue[tuple[bytes, dict[str, bytes]]] = SimpleQueue()

    def listen() -> None:
        with suppress(EOFError, OSError):
            while True:
                jobs.put(pipe.recv())
        os._exit(0)  # the process that supervises the bots notices this, and ends them

    threading.Thread(target=listen, daemon=True).start()
    runner = _JobRunner(Path(cache), tuple(map(Path, private)))
    with suppress(ConnectionError):
        while True:
            pipe.send(runner.run(*jobs.get()))


class _JobRunner(logging.Handler):
    """Does one job at a time in a job process, and collects what is logged meanwhile for the reply."""

    def __init__(self, cache: Path, private: tuple[Path, ...]) -> None:
        super().__init__()
        self._cache, self._private = cache, private
        self._build_caches: dict[str, BuildCache] = {}  # by the sandbox that was asked for
        self._logs: list[tuple[int, str]] = []
        # A Worker pins its thread to one core. It gets a thread of its own, so that builds are not pinned.
        self._pinned = ThreadPoolExecutor(1)
        self._worker = self._pinned.submit(Worker, cache).result()
        logging.getLogger("arena").addHandler(self)

    def emit(self, record: logging.LogRecord) -> None:
        self._logs.append((record.levelno, self.format(record)))

    def run(self, pickled_job: bytes, archives: dict[str, bytes]) -> Reply:
        """Do a job. `archives` has the zipped files of the bots that this worker may lack, by digest."""
        self._logs.clear()
        try:
            reply = self._build_and_play(pickle.loads(pickled_job), archives)
        except Exception as error:
            reply = Reply("unfit", logs.describe(error))
        return reply._replace(logs=tuple(self._logs))

    def _build_and_play(self, job: Job, archives: dict[str, bytes]) -> Reply:
        build_cache = self._build_cache(job.requirements)
        if job.series:
            job.series.conditions.load_game()  # a worker that lacks the game is unfit
        programs = []
        for digest in job.bundles:
            try:
                programs.append(self._build(build_cache, digest, archives.get(digest)))
            except BuildError as error:
                return Reply("unbuilt", str(error), digest, error.hint)
            except FileNotFoundError as error:  # after a failure, the archive is sent again
                return Reply("failed", f"{error.filename} is gone from the worker's cache.")
        choices = tuple(program.choice for program in programs)
        if not job.series:
            return Reply("done", sandbox=build_cache.sandbox, choices=choices)
        try:
            record = self._pinned.submit(self._worker.run, job.series, programs, job.model).result()
        except Exception as error:
            return Reply("failed", logs.describe(error), hint=logs.hint_for(error))
        return Reply("done", sandbox=build_cache.sandbox, record=record, choices=choices)

    def _build_cache(self, required: Requirements) -> BuildCache:
        """Return the build cache for the sandbox that a job asks for.

        Raise ArenaError if this machine's version, libraries or sandbox are not those `required`.
        """
        if required.version != VERSION:
            raise ArenaError(f"It has Dice Arena {VERSION}. Install {required.version}, and restart it.")
        if (offered := libraries_on_offer()) != required.libraries:
            raise ArenaError(
                f"It offers bots other libraries ({offered}) than this command does ({required.libraries}). "
                "Give both the same ARENA_LIBRARIES."
            )
        logging.getLogger("arena").setLevel(required.log_level)
        if required.sandbox not in self._build_caches:
            self._build_caches[required.sandbox] = BuildCache(self._cache, required.sandbox, self._private)
        build_cache = self._build_caches[required.sandbox]
        if build_cache.sandbox in SANDBOXES[SANDBOXES.index(required.weakest_sandbox) + 1 :]:
            raise ArenaError(
                f"Its sandbox is {build_cache.sandbox}, and play began in {required.weakest_sandbox}. "
                "`arena doctor` there says how to get that."
            )
        return build_cache

    def _build(self, build_cache: BuildCache, digest: str, archive: bytes | None) -> Program:
        """Build a bot, first saving its zip for the worker's other child processes, which are not sent it."""
        path = self._cache / f"{digest}.zip"
        if archive is not None and not path.exists():
            write_whole(path, archive)
            log.info("received bundle %.12s, %d bytes", digest, len(archive))
        return build_cache.prepared(digest) or build_cache.prepare(Bundle(digest, path.read_bytes()))
