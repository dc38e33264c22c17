"""Gives each worker a core. A referee and its bots take turns, and do so fastest on one core."""

import os
import socket
from itertools import count

from arena.runner.sandbox import cgroup

_claims: list[socket.socket] = []


def available() -> int:
    """How many workers can run at full speed, where a container may have only a share of its cores."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, round(min([cores, *cgroup.cpu_quotas()])))


def claim() -> int | None:
    """The least claimed of the cores that we may use, also minding other arenas.

    A claim is a name in the abstract socket namespace: the kernel frees it when we end.
    """
    if not hasattr(os, "sched_getaffinity"):
        return None
    token = socket.socket(socket.AF_UNIX)
    _claims.append(token)
    for sharers in count():
        for core in sorted(os.sched_getaffinity(0)):
            try:
                token.bind(f"\0dice-arena/core/{core}/{sharers}")
            except PermissionError:
                return core
            except OSError:
                continue
            return core
    raise AssertionError


def pin(core: int | None) -> None:
    """Keeps the calling thread on that core."""
    if core is not None:
        os.sched_setaffinity(0, {core})
