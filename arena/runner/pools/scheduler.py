"""The command's connection to a Dask scheduler. No other module on this side of a cluster knows Dask."""

import asyncio
import gc
import logging
import operator
import pickle
import pkgutil
import uuid
import warnings
from collections.abc import Iterator
from concurrent.futures import CancelledError, Future, wait
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing.pool import ThreadPool
from typing import Any, NamedTuple

from arena.errors import ArenaError
from arena.runner.launcher import InfrastructureError
from arena.runner.pools import Fetch
from arena.runner.pools.jobs import Job, Reply
from arena.support.text import excerpt

try:
    import distributed
    from dask.task_spec import Task
except ImportError:
    raise ArenaError("A cluster needs Dask. Install Dice Arena with its `cluster` extra.") from None

CONNECT_SECONDS = 5
ANSWER_SECONDS = 30  # a scheduler that is silent for this long counts as frozen
_CLOSE_SECONDS = 2


class WorkerStatus(NamedTuple):
    """What the scheduler knows of one worker."""

    threads: int
    last_heartbeat: float  # by the scheduler's clock
    paused: bool  # Dask starts no task on a worker that is short of memory


class Scheduler:
    """A Dask client that sends jobs to chosen workers, and turns Dask's errors into plain messages."""

    def __init__(self, address: str) -> None:
        self.address = excerpt(address)
        self._archives: dict[str, Any] = {}  # Dask's futures of the bots' zipped files, by digest
        _silence_dask()
        connect: Any = partial(distributed.Client, address, timeout=CONNECT_SECONDS, set_as_default=False)
        try:
            with ThreadPool(1) as thread:  # Dask's timeout does not cover a frozen scheduler's handshake
                self._client = thread.apply_async(connect).get(ANSWER_SECONDS)
            self._loop = self._client.loop.asyncio_loop
            self._loop.set_exception_handler(lambda *_: None)  # the default handler prints tracebacks
            return
        except Exception as error:
            cause = excerpt(str(error.__cause__ or error) or "it did not answer")
        gc.collect()  # closes the half-made client now, because closing it at exit would hang
        raise ArenaError(
            f"No Dask scheduler accepts us at {self.address} ({cause}). "
            "Check the address and, for tls://, the certificates in the file that DASK_CONFIG names."
        )

    def workers(self) -> dict[str, WorkerStatus]:
        """Return the scheduler's workers, by address. Raise InfrastructureError if it is gone or frozen."""
        with self._connected():
            answer = asyncio.run_coroutine_threadsafe(self._identity(), self._loop)
            # Many short waits, because one long wait would run out while this command is suspended.
            if not any(wait([answer], timeout=1).done for _ in range(ANSWER_SECONDS)):
                raise self._lost(f"has not answered for {ANSWER_SECONDS} seconds")
            found = answer.result()["workers"]
        return {
            address: WorkerStatus(one["nthreads"], one["last_seen"], one["status"] == "paused")
            for address, one in found.items()
        }

    def send(self, worker: str, job: Job, archives: dict[str, object]) -> Future[Reply]:
        """Give a job to the worker at the address `worker`, and no other. Cancelling the future stops it."""
        # The function goes by name and the job as bytes. So the scheduler need not have Dice Arena
        # installed, and on a worker that lacks it only this task fails.
        run_job = Task(None, pkgutil.resolve_name, "arena.runner.pools.jobs:run_job")
        task = self._submit("job", operator.call, run_job, pickle.dumps(job), archives, workers=[worker])
        return asyncio.run_coroutine_threadsafe(_reply(task), self._loop)

    def archive(self, digest: str, worker: str, fetch: Fetch) -> object:
        """Return a reference to a bot's zipped files on the cluster, to pass to `send`.

        The files are uploaded once, to `worker`, and the other workers copy them from each other.
        """
        if digest not in self._archives or self._archives[digest].status in ("error", "cancelled"):
            files = fetch(digest).archive
            self._archives[digest] = self._submit("bundle", bytes, files, workers=[worker], priority=1)
        return self._archives[digest]

    def forget_archives(self) -> None:
        """Have each bot's files uploaded again when they are next needed."""
        self._archives.clear()

    def close(self) -> None:
        self.forget_archives()
        with suppress(OSError):  # which includes the TimeoutError of a frozen scheduler
            self._client.close(timeout=_CLOSE_SECONDS)

    async def _identity(self) -> Any:
        if self._client.scheduler is None:  # the client has just closed itself
            raise ConnectionError
        return await self._client.scheduler.identity()

    def _submit(self, kind: str, *call: Any, **options: Any) -> Any:
        with self._connected():
            return self._client.submit(*call, key=f"{kind}-{uuid.uuid4().hex}", fifo_timeout=0, **options)

    @contextmanager
    def _connected(self) -> Iterator[None]:
        if self._client.status != "running":
            raise self._lost("is gone")
        try:
            yield
        except (OSError, RuntimeError, distributed.client.ClosedClientError):
            raise self._lost("is gone") from None

    def _lost(self, how: str) -> InfrastructureError:
        return InfrastructureError(
            f"The scheduler at {self.address} {how}. Start it again. "
            "Then repeat the command or, for a tournament, run `arena resume`."
        )


async def _reply(task: Any) -> Reply:
    """Wait for the task of a job, and turn any error of Dask's into a reply."""
    try:
        reply: Reply = pickle.loads(await task)
    except ImportError as error:
        return Reply("unfit", f"{error}. Install the same Dice Arena there, and restart it.")
    except (CancelledError, asyncio.CancelledError):  # as when the connection to the scheduler is lost
        return Reply("recalled", "Dask cancelled its job.")
    except Exception as error:
        return Reply("failed", f"{excerpt(repr(error))}.")
    finally:
        task.release()
    return reply


def _silence_dask() -> None:
    """Drop Dask's logs and warnings. They come with tracebacks, and the pool reports each fault itself."""
    warnings.filterwarnings("ignore", module=r"distributed(\.|$)")
    warnings.filterwarnings("ignore", "Sending large graph")
    # Dask gives some loggers below these their own level and handler, so every one has to be reset.
    for name in ["distributed", "tornado", *logging.root.manager.loggerDict]:
        if name.partition(".")[0] in ("distributed", "tornado"):
            logger = logging.getLogger(name)
            logger.handlers, logger.propagate = [logging.NullHandler()], False
