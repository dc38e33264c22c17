"""What a bot's processes use, read from /proc. Without /proc, every reading is empty.

A bot is one process group, since the filter lets no process leave it.
"""

import os
import re
import stat
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress

_TICK = 1 / os.sysconf("SC_CLK_TCK")
_CENSUS_LIFE = 0.25
_ALLOCATED = re.compile(rb"\nRssAnon:\s+(\d+) kB\n.*\nRssShmem:\s+(\d+)")
_DELETED_MAPPING = re.compile(rb"(?m)^(\w+)-(\w+) \S+ \S+ \S+ (\d+) +(.*) \(deleted\)$")

# Places in /proc/PID/stat, counted from the field after the process's name.
_STATE, _CHILD_USER_TIME, _CHILD_SYSTEM_TIME, _THREADS = 0, 13, 14, 17


class Group:
    def __init__(self, leader: int, bystanders: Sequence[int] = ()) -> None:
        """The `bystanders` are the sandbox's own processes. What they have used so far is not the bot's."""
        self.leader, self.bystanders = leader, list(bystanders)
        self._earlier = {pid: _cpu_seconds(pid) or (0.0, 0.0) for pid in bystanders}
        self._latest = dict(self._earlier)
        self._members: list[int] = []
        self._census = (b"", 0.0)
        self._cpu_by_process: dict[int, float] = {}
        self._cpu_departed = self._cpu_reaped = 0.0

    def members(self) -> list[int]:
        # Listing /proc is slow, and needless while no process has started anywhere.
        newest, now = _read("/proc/loadavg").rpartition(b" ")[2], time.monotonic()
        if not newest or newest != self._census[0] or now > self._census[1]:
            self._census = newest, now + _CENSUS_LIFE
            pids = map(int, filter(str.isdigit, _listing("/proc")))
            self._members = [pid for pid in pids if _group_of(pid) == self.leader]
        return self._members

    def cpu_seconds(self) -> float:
        """All CPU time so far, that of children who have ended included."""
        living, reaped = {}, 0.0
        for pid in self.members():
            if used := _cpu_seconds(pid, self._latest.get(pid)):
                if pid in self._latest:
                    self._latest[pid] = used
                earlier = self._earlier.get(pid, (0.0, 0.0))
                living[pid] = used[0] - earlier[0]
                reaped += used[1] - earlier[1]
        self._cpu_departed += sum(used for pid, used in self._cpu_by_process.items() if pid not in living)
        self._cpu_by_process = living
        self._cpu_reaped = max(self._cpu_reaped, reaped)
        # The kernel misses children that nobody waited for, and we miss the short-lived.
        return sum(living.values()) + max(self._cpu_departed, self._cpu_reaped)

    def wants_to_run(self) -> bool:
        """Whether any thread is running, or waiting for a core or a disk."""
        threads = (thread for pid in self.members() for thread in _entries(f"/proc/{pid}/task"))
        return any(_stat(thread)[:1] in ([b"R"], [b"D"]) for thread in threads)

    def tasks(self) -> int:
        threads = (int(fields[_THREADS]) for pid in self._own() if (fields := _stat(f"/proc/{pid}")))
        return sum(threads)

    def memory(self, exact_above: int) -> int:
        """Bytes that the bot has allocated. Pages of files, such as its runtime, do not count.

        Counting a page that its processes share only once is slow, so that is done only above `exact_above`.
        """
        own = self._own()
        allocated = sum(_allocated(pid)[1] for pid in own)
        if allocated <= exact_above or len(own) == 1:
            return allocated
        return sum(map(_allocated_share, own)) + sum(map(_inherited_share, self.bystanders))

    def unnamed_bytes(self, folders: Sequence[str]) -> int:
        """The size of deleted files that are still open, or were in these folders and are still mapped."""
        mapped: dict[int, int] = {}
        opened: dict[int, int] = {}
        prefixes = tuple(os.fsencode(folder) + b"/" for folder in folders)
        for pid in self.members():
            process = _allocated(pid)[0]
            for start, end, inode, path in _DELETED_MAPPING.findall(_read_all(f"{process}/maps")):
                if path.startswith(prefixes):
                    mapped[int(inode)] = max(mapped.get(int(inode), 0), int(end, 16) - int(start, 16))
            for descriptor in _entries(f"{process}/fd"):
                with suppress(OSError):
                    file = os.stat(descriptor)
                    if stat.S_ISREG(file.st_mode) and not file.st_nlink:
                        opened[file.st_ino] = file.st_blocks * 512
        return sum((mapped | opened).values())

    def core_wait_seconds(self) -> float:
        """The longest that any one of its threads has so far spent waiting for a core."""
        threads = (thread for pid in self._own() for thread in _entries(f"/proc/{pid}/task"))
        waits = (int(fields[1]) for thread in threads if (fields := _read(f"{thread}/schedstat").split()))
        return max(waits, default=0) / 1e9

    def has_closed(self, pipe: int) -> bool:
        """Whether it has let go of the other end of our pipe, which the bystanders may still hold."""
        name = f"pipe:[{os.fstat(pipe).st_ino}]"
        held = set()
        for pid in self._own():
            for descriptor in _entries(f"{_allocated(pid)[0]}/fd"):
                with suppress(OSError):
                    held.add(os.readlink(descriptor))
        return bool(held) and name not in held

    def _own(self) -> list[int]:
        return [pid for pid in self.members() if pid not in self.bystanders]


def machine_memory_kills() -> int:
    """How many processes the kernel has killed for want of memory."""
    words = _read("/proc/vmstat", 1 << 16).partition(b"\noom_kill ")[2].split(None, 1)
    return int(words[0]) if words else 0


def _cpu_seconds(pid: int, last: tuple[float, float] | None = None) -> tuple[float, float] | None:
    """A living process's own, and those of the children that it has reaped."""
    try:
        own = time.clock_gettime(~pid << 3 | 2)  # the id of that process's CPU clock
        if last and own == last[0]:  # it has not run, so it has reaped nobody; and /proc is slow
            return last
        fields = _stat(f"/proc/{pid}")
        return own, (int(fields[_CHILD_USER_TIME]) + int(fields[_CHILD_SYSTEM_TIME])) * _TICK
    except (OSError, IndexError):
        return None


def _allocated(pid: int) -> tuple[str, int]:
    """A living thread's folder in /proc, and the process's anonymous and shared memory in bytes."""

    def threads() -> Iterator[str]:
        yield f"/proc/{pid}"
        yield from _entries(f"/proc/{pid}/task")  # if its first thread has ended, only the others show memory

    for thread in threads():
        if found := _ALLOCATED.search(_read(f"{thread}/status", 1 << 16)):
            return thread, (int(found[1]) + int(found[2])) * 1024
    return f"/proc/{pid}", 0


def _allocated_share(pid: int) -> int:
    """A process's allocated bytes, with each shared page divided among the processes that have it."""
    sizes = _memory_sizes(pid)
    if "Pss_Anon" in sizes:  # since Linux 5.3
        return sizes["Pss_Anon"] + sizes["Pss_Shmem"]
    return sizes["Pss"] if sizes else _allocated(pid)[1]  # read anew, as it may just have ended


def _inherited_share(pid: int) -> int:
    """A fork server's share of the pages that it has in common with its bot, which are the bot's."""
    sizes = _memory_sizes(pid)
    return max(0, sizes.get("Pss_Anon", 0) - sizes.get("Private_Dirty", 0))


def proportional_bytes(pid: int) -> int:
    """All of a process's resident bytes, with each shared page divided among the processes that have it."""
    return _memory_sizes(pid).get("Pss", 0)


def _memory_sizes(pid: int) -> dict[str, int]:
    text = _read(f"{_allocated(pid)[0]}/smaps_rollup").decode()
    return {name: int(kb) * 1024 for name, kb in re.findall(r"(\w+): +(\d+) kB", text)}


def _group_of(pid: int) -> int | None:
    try:
        return os.getpgid(pid)
    except OSError:
        return None


def _stat(task: str) -> list[bytes]:
    return _read(f"{task}/stat").rpartition(b")")[2].split(None, _THREADS + 1)


def _entries(folder: str) -> list[str]:
    return [f"{folder}/{name}" for name in _listing(folder)]


def _listing(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def _read_all(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError:
        return b""


def _read(path: str, size: int = 4096) -> bytes:
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except OSError:
        return b""
    try:
        return os.read(descriptor, size)
    except OSError:
        return b""
    finally:
        os.close(descriptor)
