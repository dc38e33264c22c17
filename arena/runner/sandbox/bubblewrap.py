"""The stronger sandbox: bubblewrap gives the bot namespaces in which nothing else exists."""

import os

from arena.runner.sandbox import seccomp
from arena.runner.sandbox.order import DEVICES


def wrapped(command: list[str], folder: str, readable: list[str], writable: list[str]) -> list[str]:
    """The command that runs `command` confined. Paths are the same inside as outside."""
    found = [path for place in os.get_exec_path() if os.access(path := f"{place}/bwrap", os.X_OK)]
    if not found:
        raise OSError("bwrap is not installed")
    filter_fd, writer = os.pipe()
    os.write(writer, seccomp.program())
    os.close(writer)
    os.set_inheritable(filter_fd, True)

    # No --new-session: the warden has made one, and relies on its process group.
    words = [found[0], "--unshare-all", "--die-with-parent", "--cap-drop", "ALL", "--hostname", "arena"]
    for path in _outermost(readable):
        words += ["--ro-bind-try", path, path]
    for path in writable:
        words += ["--bind", path, path]
    for path in DEVICES:
        words += ["--dev-bind", path, path]
    for name, target in [("fd", ""), ("stdin", "/0"), ("stdout", "/1"), ("stderr", "/2")]:
        words += ["--symlink", f"/proc/self/fd{target}", f"/dev/{name}"]
    words += ["--proc", "/proc", "--remount-ro", "/proc", "--remount-ro", "/"]
    return [*words, "--chdir", folder, "--seccomp", str(filter_fd), "--", *command]


def true_status(status: int) -> int:
    """bubblewrap reports death by a signal as a shell does."""
    return 128 - status if 128 < status <= 128 + 64 else status


def _outermost(paths: list[str]) -> list[str]:
    """Mounts take time, and one inside another adds nothing."""
    kept: list[str] = []
    for path in sorted(set(paths)):
        if not any(path.startswith(f"{outer}/") for outer in kept):
            kept.append(path)
    return kept
