"""Hides what only Linux has from the arena and its workers, as a stand-in for macOS.

It takes effect when this folder is on PYTHONPATH. Bots do not inherit that, so they run as usual.
"""

import os
import select
import signal
import sys
import sysconfig
import urllib.request  # noqa: F401

import psutil  # noqa: F401

# The modules above choose their system's code once, and must choose Linux's.
sysconfig.get_config_vars()
sys.platform = "darwin"
sys.modules["arena.runner.backends.linux"] = None

_HIDDEN = {
    os: "sched_getaffinity sched_setaffinity waitid pidfd_open memfd_create eventfd pipe2 getxattr O_TMPFILE",
    select: "epoll",
    signal: "sigwaitinfo sigtimedwait pidfd_send_signal",
}
for module, names in _HIDDEN.items():
    for name in names.split():
        delattr(module, name)
        if name in getattr(module, "__all__", ()):
            module.__all__.remove(name)
