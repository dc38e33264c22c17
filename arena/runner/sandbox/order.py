"""What the warden is asked to run, and what it reports afterwards."""

from collections.abc import Sequence
from typing import NamedTuple

DEVICES = ("/dev/null", "/dev/zero", "/dev/random", "/dev/urandom")


class Quota(NamedTuple):
    """Limits on a whole process tree."""

    memory_mb: int
    tasks: int = 64  # processes and threads
    disk_mb: int = 64
    files: int = 1000


class Order(NamedTuple):
    sandbox: str  # bubblewrap, landlock or none
    command: list[str]
    folder: str  # the working directory, which can be read
    environment: dict[str, str]
    readable: list[str]
    quota: Quota
    hidden: Sequence[str] = ()  # paths inside the readable ones that it may not read
    may_write_folder: bool = False  # for a build
    core: int | None = None
    preload: Sequence[str] = ()  # for a Python bot that a keeper may fork, the modules to have ready
    lineage: str = ""  # only equal orders share a keeper, and this keeps apart those that must not

    def writable(self, scratch: str) -> list[str]:
        return [scratch, self.folder] if self.may_write_folder else [scratch]


class Started(NamedTuple):
    group: int  # the id of the new process group
    bystanders: list[int]  # the processes in it that are the sandbox's own
    cgroup: str | None


class Ending(NamedTuple):
    status: int | None  # the exit status, or minus the signal; None if it had to be killed
    breach: str  # the quota that it went over, if any: memory, processes or disk
    memory_mb: int  # the most that was seen
    held: Sequence[str] = ()  # the quotas that the kernel held it to. The others were polled
    trouble: str = ""  # how the machine failed it, so that nothing it did may count
