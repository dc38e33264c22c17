"""Stops a function dead at each of its changes to files in turn, as SIGKILL would."""

import os
import sys
import traceback
from functools import partial
from itertools import count

_CHANGES = ("os.mkdir", "os.remove", "os.rename", "os.rmdir")
_KILLED = 9


def kills():
    """Yields each step's number, and `kill(function, *arguments)`, which is false if it ran to its end."""
    for step in count():
        yield step, partial(_run, step)


def _run(step, function, *arguments):
    if (child := os.fork()) == 0:
        changes = count()
        sys.addaudithook(lambda event, _: event in _CHANGES and next(changes) == step and os._exit(_KILLED))
        try:
            function(*arguments)
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, _KILLED)
    return status == _KILLED
