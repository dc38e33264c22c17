"""A script that ends the portable back end's bots on macOS and Linux, if the arena is killed.

Each line of its input is a process group that has started or, if negative, ended. When its input ends, it
kills the groups that are left, and deletes the folder that its argument names.
"""

import os
import sys

assert sys.platform != "win32"


def main() -> None:
    groups = set()
    for group in map(int, sys.stdin):
        if group > 0:
            groups.add(group)
        else:
            groups.discard(-group)

    import shutil  # these are slow to import, and seldom needed
    import signal
    from contextlib import suppress

    for group in groups:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(group, signal.SIGKILL)
    shutil.rmtree(sys.argv[1], ignore_errors=True)


if __name__ == "__main__":
    main()
