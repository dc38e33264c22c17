"""Runs the supervisor as it would behave on another machine. The first argument names which."""

import errno
import itertools
import os
import sys

from arena.runner.backends.linux import landlock, supervisor, system, usage
from arena.runner.backends.linux.sandboxed_process import SandboxedProcess


def first_landlock():
    landlock.version = lambda: 1


def no_syscall_proxy():
    system.load_notify_filter = lambda program: None


def no_loadavg():
    usage.newest_pid = lambda: 0


def no_polling():
    SandboxedProcess.enforce_limits = lambda self: None


def out_of_memory():
    usage.machine_oom_kills = itertools.count().__next__


def out_of_descriptors():
    def scandir(folder, usual=os.scandir):
        if "arena-scratch" in str(folder):
            raise OSError(errno.ENFILE, os.strerror(errno.ENFILE))
        return usual(folder)

    os.scandir = scandir


if __name__ == "__main__":
    globals()[sys.argv.pop(1)]()
    supervisor.main()
