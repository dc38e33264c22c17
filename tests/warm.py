"""Starts `arena` and `dask` commands as forks of a server that has done their imports.

Imports are most of the cost of a short command. Each fork is still a process of its own, with its own
streams, folder, environment, signals and children. It ends as any other does, but without unloading modules.
"""

import atexit
import gc
import inspect
import json
import os
import pkgutil
import runpy
import select
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import closing, suppress
from functools import cache
from importlib import import_module
from pathlib import Path

from tests import warm_workers
from tests.commands import Command
from tests.warm_workers import LONGEST_MESSAGE, PIPE_ENDS, socket_pair

_ROOT = Path(__file__).parents[1]
# Most commands import these as they go.
_LATE_IMPORTS = """
arena.games.diceland arena.games.dinos arena.runner.backends.linux.backend arena.runner.pools.local
arena.server.app arena.site.pages uvicorn
alembic.command alembic.config filelock multiprocessing.popen_spawn_posix
multiprocessing.queues numpy.ma rich.console rich.table sqlalchemy.dialects.sqlite
"""
# These would make every fork slower, so the commands that need them have a second server.
_CLUSTER_IMPORTS = """
arena.runner.pools.cluster dask.cli distributed.cli.dask_scheduler distributed.cli.dask_worker
distributed.http.scheduler.api distributed.http.scheduler.info distributed.http.scheduler.prometheus
"""
_POPEN_OPTIONS = {"stdin", "stdout", "stderr", "start_new_session"}  # those that a fork can follow
# No import reads the variables that begin like this, so a fork may have its own.
_READ_LATER = ("ARENA_", "BROWSER", "PATH", "PYTEST_", "TMPDIR")
if "PYTHONPATH" not in os.environ:
    _READ_LATER += ("PYTHONPATH",)  # A fork can add to the server's path, but cannot take from it.


def _at_start(env):
    """Return the part of an environment that a fork cannot change."""
    return {name: env[name] for name in sorted(env) if not name.startswith(_READ_LATER)}


def is_possible(env, popen_options):
    """Say whether a command with this environment and these options for `Popen` can start warm."""
    return (
        sys.platform == "linux"
        and "PYTEST_SHARED_WORK" in os.environ  # benchmarks use the tests' helpers too
        and popen_options.keys() <= _POPEN_OPTIONS
        and _at_start(env) == _at_start(os.environ)
    )


class WarmCommand(Command):
    """A `Popen` of `python -m MODULE ...` whose process is the server's child, which reports its end."""

    def _execute_child(self, *arguments):
        asked = inspect.signature(super()._execute_child).bind(*arguments).arguments
        streams = [asked[name] for name in ("p2cread", "c2pwrite", "errwrite")]
        cores = list(os.sched_getaffinity(0))  # which a child would inherit
        order = [self.args[2:], str(asked["cwd"]), asked["env"], asked["start_new_session"], cores]
        self._reports, theirs = socket_pair()
        with theirs:
            imports = _CLUSTER_IMPORTS if {"dask", "--cluster"} & set(self.args) else ""
            server = _server(json.dumps(_at_start(asked["env"])), imports)
            socket.send_fds(server, [json.dumps(order).encode()], [theirs.fileno(), *streams])
        self._close_pipe_fds(*(asked[name] for name in PIPE_ENDS))
        self.pid = int(self._reports.recv(32))

    def poll(self):
        with suppress(subprocess.TimeoutExpired):
            return self.wait(0)
        return None

    def wait(self, timeout=None):
        if self.returncode is None:
            if not select.select([self._reports], [], [], timeout and max(timeout, 0))[0]:
                raise subprocess.TimeoutExpired(self.args, timeout)
            with self._reports:
                self.returncode = int(self._reports.recv(32))
        return self.returncode


def start_own_workers_warm():
    """Make the workers of this process's own pools start warm too, whenever a command could."""

    def nursery():
        ours, theirs = socket_pair()
        streams = {"stdin": theirs, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with theirs:
            command = [sys.executable, "-m", "tests.warm_workers"]
            process = WarmCommand(command, cwd=_ROOT, env=dict(os.environ), **streams)
        atexit.register(lambda: (ours.close(), process.wait()))
        return ours

    if sys.platform == "linux":
        at_start = _at_start(os.environ)
        warm_workers.Nursery(nursery).serve_multiprocessing(lambda: _at_start(os.environ) == at_start)


@cache
def _server(env, imports):
    """Start a server with this environment, and return the socket on which it takes orders."""
    ours, theirs = socket_pair()
    command = [sys.executable, "-m", __name__, os.environ["PYTEST_SHARED_WORK"], *imports.split()]
    with theirs:
        server = subprocess.Popen(command, stdin=theirs, cwd=_ROOT, env=json.loads(env))
    atexit.register(lambda: (ours.close(), server.wait()))
    return ours


def _warm_up(shared_folder, imports):
    """Do all that every command would do alike: imports, compiling templates and loading tables."""
    import arena.cli
    from arena.games.registry import find_game
    from arena.site.render import caching_templates, environment
    from tests import ladder_switch, shared_work

    commands = [module.name for module in pkgutil.iter_modules(arena.cli.__path__, "arena.cli.")]
    for name in [*commands, *_LATE_IMPORTS.split(), *imports]:
        try:
            import_module(name)
        except ModuleNotFoundError as missing:
            if missing.name.startswith("arena"):  # any other is part of an extra
                raise
    with caching_templates(shared_folder):
        for name in environment().list_templates(["html"]):
            environment().get_template(name)
    shared_work.share_in(shared_folder)
    ladder_switch.install()
    shared_work.share_compiled_sql()
    shared_work.skip_disk_waits()
    shared_work.skip_sandbox_trials(shared_folder)
    for rules in ({}, {"hq": 1}, {"hq": 2}):
        find_game("battle")(rules).evaluator()
    _rehearse()
    gc.freeze()


def _rehearse():
    """Store and publish a small tournament, to fill the caches that libraries fill on their first use."""
    from arena.site import publish
    from arena.store.workspace import Workspace
    from tests.generated import Generator

    with tempfile.TemporaryDirectory() as folder, closing(Workspace(Path(folder))) as workspace:
        generator = Generator(workspace, options={"hq": 2}, luck=True)
        generator.tournament(generator.bots(2), games=4)
        publish(workspace)


def _serve():
    """Fork once for each order. Only the forks return, each ready to be its command."""
    running, ended = {}, {}  # the socket for each command's reports, by its process id

    def report_endings(*_):
        """Leave each as a zombie, so that its test can signal it until it has waited, as with `Popen`."""
        for pid in list(running):
            ending = os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
            if ending and (reports := running.pop(pid, None)):
                ended[pid] = reports
                sign = 1 if ending.si_code == os.CLD_EXITED else -1
                with suppress(ConnectionError):
                    reports.send(b"%d" % (sign * ending.si_status))

    def reap():
        for pid, reports in list(ended.items()):
            if select.select([reports], [], [], 0)[0]:  # the test has closed its end
                ended.pop(pid).close()
                os.waitpid(pid, 0)

    signal.signal(signal.SIGCHLD, report_endings)
    with socket.socket(fileno=os.dup(0)) as orders:
        while (message := socket.recv_fds(orders, LONGEST_MESSAGE, 4))[0]:
            order, (reports, *streams) = json.loads(message[0]), message[1]
            reports = socket.socket(fileno=reports)
            signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGCHLD})
            reap()
            if (pid := os.fork()) == 0:
                for inherited in (orders, reports, *running.values(), *ended.values()):
                    inherited.close()
                return _become_command(streams, *order)
            for stream in streams:
                os.close(stream)
            running[pid] = reports
            reports.send(b"%d" % pid)
            signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGCHLD})
    reap()
    sys.exit()


def _become_command(streams, words, folder, env, new_session, cores):
    os.sched_setaffinity(0, cores)
    if new_session:
        os.setsid()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    _reopen_streams()
    os.environ.update(env)
    tempfile.tempdir = None
    sys.path[0], sys.argv[1:] = folder, words
    if "PYTHONPATH" in env and "PYTHONPATH" in _READ_LATER:
        _add_to_path([os.path.join(folder, entry) for entry in env["PYTHONPATH"].split(os.pathsep)])
    warm_workers.fork_nursery()
    os.chdir(folder)


def _add_to_path(folders):
    """Make the plug-ins in these folders importable. Only a cold command can have a module replaced."""
    from arena.games import registry

    replaced = [module.name for module in pkgutil.iter_modules(folders) if module.name in sys.modules]
    assert not replaced, f"{replaced} is already imported, so start this command with cold=True"
    sys.path[1:1] = folders
    registry.plugins.cache_clear()


def _reopen_streams():
    """Make new stream objects, as each remembers what kind of file it was opened on."""
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        old = getattr(sys, name)
        buffering = 1 if name == "stderr" else -1  # by line, or as Python thinks best
        new = open(number, old.mode, buffering, old.encoding, old.errors, "\n", closefd=False)  # noqa: SIM115
        setattr(sys, name, new)
        setattr(sys, f"__{name}__", new)


def _run_command():
    """Run the command, and end as Python would. Unloading modules is left out: it would copy every page."""
    status = 0
    try:
        runpy.run_module(sys.argv.pop(1), run_name="__main__", alter_sys=True)
    except SystemExit as ending:
        if not isinstance(status := ending.code or 0, int):
            raise
    threading._shutdown()
    atexit._run_exitfuncs()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


if __name__ == "__main__":
    _warm_up(Path(sys.argv[1]), sys.argv[2:])
    _serve()
    _run_command()
