"""The organiser's connection to a Dask scheduler."""

import asyncio
import gc
import logging
import operator
import pickle
import pkgutil
import uuid
import warnings
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any

from arena.errors import ArenaError
from arena.runner.pools import Fetch
from arena.runner.pools.cluster.jobs import Job, Reply
from arena.runner.sandbox.client import SandboxError
from arena.support.text import excerpt

try:
    import distributed
    from dask.task_spec import Task
except ImportError:
    raise ArenaError("--cluster needs Dask. Install the extra: pip install 'dice-arena[cluster]'.") from None

CONNECT_SECONDS = 5


class Link:
    def __init__(self, address: str) -> None:
        self.address = excerpt(address)
        self._archives: dict[str, Any] = {}  # Dask's futures, by digest
        logging.getLogger("distributed").setLevel(logging.CRITICAL)  # its errors come with tracebacks
        warnings.filterwarnings("ignore", "Sending large graph")
        connect: Any = distributed.Client
        try:
            self._client = connect(address, timeout=CONNECT_SECONDS, set_as_default=False)
            return
        except Exception as error:
            cause = excerpt(str(error.__cause__ or error))
        gc.collect()  # closes the half-made client now: at exit, that would hang
        raise ArenaError(
            f"No Dask scheduler accepts us at {self.address} ({cause}). "
            "Check the address and, for tls://, the certificates in the file that DASK_CONFIG names."
        )

    def workers(self) -> dict[str, int]:
        """The number of threads, by address."""
        with self._connected():
            return dict(self._client.nthreads())

    def send(self, worker: str, job: Job, archives: dict[str, object]) -> Future[Reply]:
        """Gives a job to that worker and no other. Cancelling the future stops it."""
        # By name, and pickled apart, so that the scheduler needs no arena, and a worker without
        # one fails only this task.
        relay = Task(None, pkgutil.resolve_name, "arena.runner.pools.cluster.relay:relay")
        task = self._submit("job", operator.call, relay, pickle.dumps(job), archives, workers=[worker])
        return asyncio.run_coroutine_threadsafe(_reply(task), self._client.loop.asyncio_loop)

    def archive(self, digest: str, worker: str, fetch: Fetch) -> object:
        """A task rather than scattered data: the scheduler can make it again if its holder dies."""
        if digest not in self._archives or self._archives[digest].status in ("error", "cancelled"):
            self._archives[digest] = self._submit(
                "bundle", bytes, fetch(digest).archive, workers=[worker], allow_other_workers=True, priority=1
            )
        return self._archives[digest]

    def forget_archives(self) -> None:
        """Dask never gives a newcomer a task that preferred a worker who left while it was the last."""
        self._archives.clear()

    def close(self) -> None:
        self.forget_archives()
        self._client.close()

    def _submit(self, kind: str, *call: Any, **how: Any) -> Any:
        with self._connected():
            return self._client.submit(*call, key=f"{kind}-{uuid.uuid4().hex}", fifo_timeout=0, **how)

    @contextmanager
    def _connected(self) -> Iterator[None]:
        lost = SandboxError(f"The scheduler at {self.address} is gone. Start it again, then `arena resume`.")
        if self._client.status != "running":
            raise lost
        try:
            yield
        except (OSError, distributed.client.ClosedClientError):
            raise lost from None


async def _reply(task: Any) -> Reply:
    try:
        reply: Reply = pickle.loads(await task)
    except ImportError as error:
        return Reply("unfit", f"{error}. Install the same Dice Arena there, and restart it.")
    except Exception as error:
        return Reply("failed", f"{excerpt(repr(error))}.")
    finally:
        task.release()
    return reply
