"""Starts worker processes as forks of a nursery, a process that has done their imports.

A worker must be the child of the process that asks for it. So that process adopts orphans for a moment, while
the nursery forks the worker through a go-between that ends at once.
"""

import atexit
import inspect
import json
import multiprocessing.util
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from functools import cache
from multiprocessing import resource_tracker
from pathlib import Path
from types import SimpleNamespace

from arena.games import registry

WORKER_NAME = "arena-worker"  # in /proc/PID/comm, since a fork cannot change its command line
LONGEST_MESSAGE = 1 << 20
PIPE_ENDS = ("p2cread", "p2cwrite", "c2pread", "c2pwrite", "errread", "errwrite")


def socket_pair():
    return socket.socketpair(type=socket.SOCK_SEQPACKET)


class Nursery:
    """The client of a nursery that descends from this process. `connect()` returns its socket."""

    def __init__(self, connect):
        self._channel, self._lock = cache(connect), threading.Lock()

    def start(self, code, arguments, descriptors, new_session=False):
        """Start a child as `python -c CODE ARGUMENTS` would with these open files. Return its process id."""
        from arena.runner.backends.linux import system

        descriptors = [1, 2, *descriptors]
        mask, cores = list(signal.pthread_sigmask(signal.SIG_BLOCK, ())), list(os.sched_getaffinity(0))
        order = json.dumps([code, arguments, descriptors, new_session, mask, cores, dict(os.environ)])
        with self._lock:
            channel = self._channel()
            system.prctl(system.SET_CHILD_SUBREAPER, 1)
            try:
                socket.send_fds(channel, [order.encode()], descriptors)
                return int(channel.recv(32))
            finally:
                system.prctl(system.SET_CHILD_SUBREAPER, 0)

    def serve_multiprocessing(self, is_possible=lambda: True):
        start_cold, owner = multiprocessing.util.spawnv_passfds, os.getpid()

        def start(path, command, descriptors):
            if command[-1] == "--multiprocessing-fork" and os.getpid() == owner and is_possible():
                return self.start(command[-2], command[-1:], descriptors)
            return start_cold(path, command, descriptors)

        multiprocessing.util.spawnv_passfds = start

    def serve_dask_jobs(self, jobs):
        """Start the job processes of a Dask worker too. `jobs` is the arena's module for them."""
        nursery = self

        class JobProcess(subprocess.Popen):
            def _execute_child(self, *arguments):
                asked = inspect.signature(super()._execute_child).bind(*arguments).arguments
                code, *words = self.args[self.args.index("-c") + 1 :]
                self.pid = nursery.start(code, words, asked["pass_fds"], asked["start_new_session"])
                self._child_created = True
                self._close_pipe_fds(*(asked[name] for name in PIPE_ENDS))

        jobs.subprocess = SimpleNamespace(**vars(subprocess) | {"Popen": JobProcess})


def fork_nursery():
    """Fork this process's own nursery. Call it while there are no threads or open files."""
    ours, theirs = socket_pair()
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    if (pid := os.fork()) == 0:
        ours.close()
        _be_nursery(theirs)
    signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    theirs.close()
    atexit.register(lambda: (ours.close(), os.waitpid(pid, 0)))
    nursery = Nursery(lambda: ours)
    nursery.serve_multiprocessing()
    if jobs := sys.modules.get("arena.runner.pools.jobs"):
        nursery.serve_dask_jobs(jobs)
    _put_off_resource_tracker()


def _put_off_resource_tracker():
    """Start `multiprocessing`'s tracker, a new Python, only once this process has something for it to track.

    Until then workers get a descriptor that they cannot write to, so one that needs a tracker starts its own.
    """
    no_tracker = os.open(os.devnull, os.O_RDONLY)
    resource_tracker.ensure_running = lambda: None
    resource_tracker.getfd = lambda: resource_tracker._resource_tracker._fd or no_tracker


def _be_nursery(channel):
    """Fork a worker for each order, and answer with its process id. This never returns."""
    try:
        while (message := socket.recv_fds(channel, LONGEST_MESSAGE, 32))[0]:
            order, received = json.loads(message[0]), message[1]
            channel.send(_fork_orphan(channel, received, order))
            for descriptor in received:
                os.close(descriptor)
    finally:
        os._exit(0)


def _fork_orphan(channel, received, order):
    """Fork a worker, and return its process id once it has been adopted."""
    reader, writer = socket_pair()
    with reader, writer:
        if (go_between := os.fork()) == 0:
            if (worker := os.fork()) == 0:
                for inherited in (channel, reader, writer):
                    inherited.close()
                _be_worker(received, *order)
            writer.send(b"%d" % worker)
            os._exit(0)
        writer.close()
        os.waitpid(go_between, 0)
        return reader.recv(32)


def _be_worker(received, code, arguments, descriptors, new_session, mask, cores, env):
    """Run the code that a new Python would have been given, with what it would have inherited."""
    status = 1
    try:
        _renumber(received, descriptors)
        if new_session:
            os.setsid()
        os.sched_setaffinity(0, cores)
        os.environ.clear()
        os.environ.update(env)
        tempfile.tempdir = None
        registry.plugins.cache_clear()
        Path("/proc/self/comm").write_text(WORKER_NAME)
        sys.argv[1:] = arguments
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        exec(code, {})
    except SystemExit as ending:
        status = ending.code
    except BaseException:
        sys.excepthook(*sys.exc_info())
    finally:
        os._exit(status)


def _renumber(descriptors, numbers):
    """Move open files to the numbers that they had in the process that sent them."""
    aside = range(max(*descriptors, *numbers) + 1, 1 << 16)[: len(numbers)]
    for source, target in [*zip(descriptors, aside, strict=True), *zip(aside, numbers, strict=True)]:
        os.dup2(source, target)
        os.close(source)


if __name__ == "__main__":
    signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    _be_nursery(socket.socket(fileno=os.dup(0)))
