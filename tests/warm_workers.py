"""Starts the workers of `multiprocessing` as forks of a nursery, a process that has done their imports.

A worker must be the child of the process that asks for it. So that process adopts orphans for a moment, while
the nursery forks the worker through a go-between that ends at once.
"""

import atexit
import json
import multiprocessing.util
import os
import signal
import socket
import sys
import tempfile
import threading
from functools import cache
from pathlib import Path

from arena.games import registry

WORKER_NAME = "arena-worker"  # in /proc/PID/comm, since a fork cannot change its command line
LONGEST_MESSAGE = 1 << 20


def socket_pair():
    return socket.socketpair(type=socket.SOCK_SEQPACKET)


def order_from(nursery, is_possible=lambda: True):
    """Make this process's workers start warm. `nursery()` returns the socket of one that descends from it."""
    from arena.runner.backends.linux import system

    start_cold, owner, lock = multiprocessing.util.spawnv_passfds, os.getpid(), threading.Lock()
    nursery = cache(nursery)

    def start(path, command, descriptors):
        if command[-1] != "--multiprocessing-fork" or os.getpid() != owner or not is_possible():
            return start_cold(path, command, descriptors)
        descriptors = [1, 2, *descriptors]
        mask, cores = signal.pthread_sigmask(signal.SIG_BLOCK, ()), os.sched_getaffinity(0)
        order = json.dumps([command[-2], descriptors, list(mask), list(cores), dict(os.environ)])
        with lock:
            channel = nursery()
            system.prctl(system.SET_CHILD_SUBREAPER, 1)
            try:
                socket.send_fds(channel, [order.encode()], descriptors)
                return int(channel.recv(32))
            finally:
                system.prctl(system.SET_CHILD_SUBREAPER, 0)

    multiprocessing.util.spawnv_passfds = start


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
    order_from(lambda: ours)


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


def _be_worker(received, code, descriptors, mask, cores, env):
    """Run the code that a new Python would have been given, with what it would have inherited."""
    status = 1
    try:
        _renumber(received, descriptors)
        os.sched_setaffinity(0, cores)
        os.environ.clear()
        os.environ.update(env)
        tempfile.tempdir = None
        registry.plugins.cache_clear()
        Path("/proc/self/comm").write_text(WORKER_NAME)
        sys.argv[1:] = ["--multiprocessing-fork"]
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
