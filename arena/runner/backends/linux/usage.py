"""Measures the CPU time, memory, threads and disk that a bot uses.

A bot is exactly one process group, because the seccomp filter lets no process leave its group.
"""

import os
import re
import stat
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from arena.runner.backends.unix import SHORTAGES, group_of

_TICK = 1 / os.sysconf("SC_CLK_TCK")
_LISTING_SECONDS = 0.25  # between two full listings of the machine's processes
_MOST_PROBES = 200  # new process ids, beyond which a listing is quicker than asking about each
_STILL_STARTING = 8  # the last ids before a listing, whose processes it may not have shown yet
_DELETED_MAPPING = re.compile(rb"(?m)^(\w+)-(\w+) \S+ \S+ \S+ (\d+) +(.*) \(deleted\)$")

# Indices into /proc/PID/stat, counted from the field after the process's name.
_PARENT, _CHILD_USER_TIME, _CHILD_SYSTEM_TIME, _THREADS = 1, 13, 14, 17
_MEMORY_LINES = re.compile(rb"\nVmPeak:.*\nRssAnon:\s+(\d+).*\nRssShmem:\s+(\d+).*\nVmSwap:", re.DOTALL)


class _Memory(NamedTuple):
    """What /proc/PID/status says of a process's memory."""

    thread: str  # the /proc folder of one of its living threads
    allocated: int = 0  # bytes of anonymous and shared memory, without the pages of files
    text: bytes = b""  # all the sizes that are listed


class _CpuTimes(NamedTuple):
    """The CPU seconds of a process itself, and of the children that it has reaped."""

    own: float
    reaped: float


_NO_TIME = _CpuTimes(0, 0)


class ProcessGroup:
    """A bot's processes, as /proc shows them."""

    def __init__(self, leader: int, helper_pids: Sequence[int] = ()) -> None:
        """Watch the process group that `leader` leads.

        `helper_pids` are the sandbox's own processes, whose CPU time until now is not charged to the bot.
        """
        self.leader, self.helper_pids = leader, list(helper_pids)
        self._helpers_at_start = {pid: _cpu_times(pid) or _NO_TIME for pid in helper_pids}
        self._last_read = dict(self._helpers_at_start)
        self._members = list(helper_pids)
        self._newest = 0  # the machine's newest pid when the members were last looked for
        # No member is older than the leader, so the first listing can wait too.
        self._newest_listed, self._listing_due = leader, time.monotonic() + _LISTING_SECONDS
        self._cpu_by_process: dict[int, float] = {}
        self._cpu_departed = self._cpu_reaped = 0.0

    def members(self) -> list[int]:
        newest, now = newest_pid(), time.monotonic()
        few_are_new = 0 < self._newest_listed <= newest <= self._newest_listed + _MOST_PROBES
        if now > self._listing_due or not few_are_new:
            self._newest_listed, self._listing_due = newest, now + _LISTING_SECONDS
            self._members = self._members_among(map(int, filter(str.isdigit, _listing("/proc"))))
        elif newest != self._newest or (newest not in self._members and group_of(newest) == self.leader):
            # Listing /proc is slow, and any new member has one of the ids that were given out since.
            since = range(max(1, self._newest_listed - _STILL_STARTING), newest + 1)
            self._members = list(filter(_is_process, self._members_among(sorted({*self._members, *since}))))
        self._newest = newest
        return self._members

    def cpu_seconds(self) -> float:
        """Return the group's CPU time so far, including that of children that have ended."""
        living, reaped = {}, 0.0
        for pid in self.members():
            if times := _cpu_times(pid, self._last_read.get(pid)):
                if pid in self._last_read:
                    self._last_read[pid] = times
                uncharged = self._helpers_at_start.get(pid, _NO_TIME)
                living[pid] = times.own - uncharged.own
                reaped += times.reaped - uncharged.reaped
        self._cpu_departed += sum(used for pid, used in self._cpu_by_process.items() if pid not in living)
        self._cpu_by_process = living
        self._cpu_reaped = max(self._cpu_reaped, reaped)
        # The kernel's total lacks children that nobody waited for, and polling misses short-lived ones.
        return sum(living.values()) + max(self._cpu_departed, self._cpu_reaped)

    def wants_to_run(self) -> bool:
        """Return whether any thread is running, or waiting for a core or a disk."""
        threads = (thread for pid in self.members() for thread in _entries(f"/proc/{pid}/task"))
        return any(_stat(thread)[:1] in ([b"R"], [b"D"]) for thread in threads)

    def tasks(self) -> int:
        """Return the number of the bot's threads, over all its processes."""
        threads = (int(fields[_THREADS]) for pid in self._own() if (fields := _stat(f"/proc/{pid}")))
        return sum(threads)

    def memory(self, exact_above: int) -> int:
        """Return the bytes that the bot has allocated. Pages of files, such as its runtime, do not count.

        Counting a page that its processes share only once is slow, so that is done only above `exact_above`.
        """
        own = self._own()
        allocated = sum(_memory(pid).allocated for pid in own)
        if allocated <= exact_above or len(own) == 1:
            return allocated
        shares = {pid: _allocated_share(pid) for pid in own}
        # Only one child is excused, as a fork can be made to look the same.
        excused = next(filter(_is_vfork_child, own), None)
        # A process that ended meanwhile left its share to those read later, so it must not count too.
        kept = (min(shares[pid], _memory(pid).allocated) for pid in own if pid != excused)
        return sum(kept) + sum(map(_inherited_share, self.helper_pids))

    def deleted_file_bytes(self, folders: Sequence[str]) -> int:
        """Return the bytes of disk that the bot holds in deleted files, which its folders do not show.

        A file counts if it was in `folders`, and is still open or mapped into memory.
        """
        mapped: dict[int, int] = {}
        opened: dict[int, int] = {}
        prefixes = tuple(os.fsencode(folder) + b"/" for folder in folders)
        for pid in self.members():
            process = _memory(pid).thread
            with suppress(OSError), open(f"{process}/maps", "rb") as maps:
                for start, end, inode, path in _DELETED_MAPPING.findall(maps.read()):
                    if path.startswith(prefixes):
                        mapped[int(inode)] = max(mapped.get(int(inode), 0), int(end, 16) - int(start, 16))
            for descriptor in _entries(f"{process}/fd"):
                with suppress(OSError):
                    file = os.stat(descriptor)
                    if stat.S_ISREG(file.st_mode) and not file.st_nlink:
                        opened[file.st_ino] = file.st_blocks * 512  # even if its path is too long to read
                        if not os.readlink(os.fsencode(descriptor)).startswith(prefixes):
                            del opened[file.st_ino]
        return sum((mapped | opened).values())

    def core_wait_seconds(self) -> float:
        """Return the longest total time that any one of the bot's threads has waited for a core."""
        threads = (thread for pid in self._own() for thread in _entries(f"/proc/{pid}/task"))
        waits = (int(fields[1]) for thread in threads if (fields := _read(f"{thread}/schedstat").split()))
        return max(waits, default=0) / 1e9

    def has_closed(self, pipe: int) -> bool:
        """Return whether the bot has closed its end of a pipe, even if a helper process still holds it."""
        name = f"pipe:[{os.fstat(pipe).st_ino}]"
        held = set()
        for pid in self._own():
            for descriptor in _entries(f"{_memory(pid).thread}/fd"):
                with suppress(OSError):
                    held.add(os.readlink(descriptor))
        return bool(held) and name not in held

    def _members_among(self, pids: Iterable[int]) -> list[int]:
        return [pid for pid in pids if group_of(pid) == self.leader]

    def _own(self) -> list[int]:
        return [pid for pid in self.members() if pid not in self.helper_pids]


def newest_pid() -> int:
    """Return the id of the last process or thread started on the machine, or 0 if /proc does not say."""
    return int(_read("/proc/loadavg").rpartition(b" ")[2] or 0)


def folder_exceeds(folder: str, most_bytes: int, most_files: int) -> bool:
    """Return whether a folder and its subfolders hold over `most_bytes` bytes or `most_files` files."""
    pending = [folder]
    while pending:
        try:
            with os.scandir(pending.pop()) as entries:
                for entry in entries:
                    most_files -= 1
                    with suppress(FileNotFoundError):
                        most_bytes -= entry.stat(follow_symlinks=False).st_blocks * 512
                    if most_files < 0 or most_bytes < 0:
                        return True
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(entry.path)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError as error:
            if error.errno not in SHORTAGES:  # a folder that is unreadable or too deep could hide anything
                return True
    return most_bytes < 0


def disk_has_room(folder: str, size: int) -> bool:
    """Return whether a folder's disk can take a file of `size` bytes. Some disks report no totals."""
    disk = os.statvfs(folder)
    return (not disk.f_blocks or disk.f_bavail * disk.f_frsize >= size) and (
        not disk.f_files or disk.f_favail > 0
    )


def machine_oom_kills() -> int:
    """Return how many processes the kernel has killed because memory ran out."""
    words = _read("/proc/vmstat", 1 << 16).partition(b"\noom_kill ")[2].split(None, 1)
    return int(words[0]) if words else 0


def _is_process(pid: int) -> bool:
    """Return whether an id is a process's, and not that of one of its further threads."""
    try:
        time.clock_getres(_cpu_clock(pid))
    except OSError:
        return False
    return True


def _cpu_clock(pid: int) -> int:
    """Return the id of a process's CPU clock."""
    return ~pid << 3 | 2


def _cpu_times(pid: int, last: _CpuTimes | None = None) -> _CpuTimes | None:
    """Return a process's CPU times, or None if it is gone. `last` is an earlier reading of them."""
    try:
        own = time.clock_gettime(_cpu_clock(pid))
        if last and own == last.own:  # it has not run, so it has reaped no child: skip slow /proc
            return last
        fields = _stat(f"/proc/{pid}")
        return _CpuTimes(own, (int(fields[_CHILD_USER_TIME]) + int(fields[_CHILD_SYSTEM_TIME])) * _TICK)
    except (OSError, IndexError):
        return None


def _memory(pid: int) -> _Memory:
    def threads() -> Iterator[str]:
        yield f"/proc/{pid}"
        yield from _entries(f"/proc/{pid}/task")  # if its first thread has ended, only the others show memory

    for thread in threads():
        if found := _MEMORY_LINES.search(_read(f"{thread}/status", 1 << 16)):
            return _Memory(thread, (int(found[1]) + int(found[2])) * 1024, found[0])
    return _Memory(f"/proc/{pid}")


def _is_vfork_child(pid: int) -> bool:
    """Return whether a process is using its parent's memory, as it does between `vfork` and `exec`.

    Most languages start a program in that way, and /proc then shows the same memory for both processes.
    """
    fields = _stat(f"/proc/{pid}")
    return bool(fields) and _memory(int(fields[_PARENT])).text == _memory(pid).text


def _allocated_share(pid: int) -> int:
    """Return a process's allocated bytes, dividing each shared page among the processes that have it."""
    sizes = _memory_sizes(pid)
    if "Pss_Anon" in sizes:  # since Linux 5.3
        return sizes["Pss_Anon"] + sizes["Pss_Shmem"]
    return sizes["Pss"] if sizes else _memory(pid).allocated


def _inherited_share(pid: int) -> int:
    """Return the bytes that the kernel attributes to a fork server for pages that it shares with its bot.

    They count towards the bot's memory.
    """
    sizes = _memory_sizes(pid)
    return max(0, sizes.get("Pss_Anon", 0) - sizes.get("Private_Dirty", 0))


def _memory_sizes(pid: int) -> dict[str, int]:
    text = _read(f"{_memory(pid).thread}/smaps_rollup").decode()
    return {name: int(kb) * 1024 for name, kb in re.findall(r"(\w+): +(\d+) kB", text)}


def _stat(task: str) -> list[bytes]:
    return _read(f"{task}/stat").rpartition(b")")[2].split(None, _THREADS + 1)


def _entries(folder: str) -> list[str]:
    return [f"{folder}/{name}" for name in _listing(folder)]


def _listing(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def _read(path: str, size: int = 4096) -> bytes:
    with suppress(OSError):
        descriptor = os.open(path, os.O_RDONLY)
        try:
            return os.read(descriptor, size)
        finally:
            os.close(descriptor)
    return b""
