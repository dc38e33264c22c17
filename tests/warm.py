"""Runs `arena` commands as forks of a process that has done the imports that take most of their time.

Each is still a process of its own, which starts its own workers and ends as any other does. It has one worker
unless it asks for more, as the other cores are running other tests.
"""

import atexit
import gc
import json
import os
import runpy
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from functools import cache
from importlib import import_module

_USUAL = """
cli.compare cli.marks cli.review cli.submit cli.tournament cli.verify
games.battle.evaluator.judge runner.pools.local site.pages
"""


def at_start(env):
    """The part of an environment that a fork cannot change."""
    return {name: env[name] for name in sorted(env) if not name.startswith(("ARENA_", "PYTEST_", "TMPDIR"))}


def run(words, folder, env, typed, seconds):
    """The exit status, the output and the errors."""
    with ExitStack() as stack:
        streams = [stack.enter_context(tempfile.TemporaryFile("w+")) for _ in range(3)]
        streams[0].write(typed)
        streams[0].seek(0)
        line = _line(json.dumps(at_start(env)))
        line.settimeout(seconds)
        socket.send_fds(line, [json.dumps([str(folder), words, env]).encode()], [s.fileno() for s in streams])
        pid = int(line.recv(32))
        try:
            status = int(line.recv(32))
        except BaseException:
            os.kill(pid, signal.SIGKILL)
            line.recv(32)
            raise
        return status, *(stream.seek(0) or stream.read() for stream in streams[1:])


@cache
def _line(env):
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with theirs:
        parent = subprocess.Popen([sys.executable, "-P", __file__], stdin=theirs, env=json.loads(env))
    atexit.register(lambda: (ours.close(), parent.wait()))
    return ours


def _serve():
    """Returns only in a fork, which is then ready to be the command."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for name in _USUAL.split():
        import_module(f"arena.{name}")
    import_module("arena.runner.launcher").available_cores = lambda: 1
    gc.freeze()
    with socket.socket(fileno=os.dup(0)) as line:
        while (order := socket.recv_fds(line, 1 << 20, 3))[0]:
            (folder, words, env), streams = json.loads(order[0]), order[1]
            pid = os.fork()
            for number, stream in enumerate(streams):
                if pid == 0:
                    os.dup2(stream, number)
                os.close(stream)
            if pid == 0:
                os.chdir(folder)
                os.environ.update(env)
                tempfile.tempdir = None
                sys.argv[1:] = words
                return
            line.send(b"%d" % pid)
            line.send(b"%d" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
    sys.exit()


if __name__ == "__main__":
    _serve()
    runpy.run_module("arena", run_name="__main__", alter_sys=True)
