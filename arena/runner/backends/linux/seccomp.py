"""The seccomp filters that both sandboxes load, and the table of system calls that they know.

Each call is listed with its numbers on x86-64 and on AArch64. A call that is not listed fails as "not
implemented", which C libraries know how to work around.
"""

import errno
import os
import struct
from functools import cache

MACHINE = os.uname().machine
AUDIT_ARCH = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}.get(MACHINE)

Calls = dict[str, tuple[int, int | None]]

# Calls that are always allowed.
HARMLESS: Calls = {
    # Using descriptors that the bot already holds.
    "read": (0, 63),
    "write": (1, 64),
    "readv": (19, 65),
    "writev": (20, 66),
    "pread64": (17, 67),
    "pwrite64": (18, 68),
    "preadv": (295, 69),
    "pwritev": (296, 70),
    "preadv2": (327, 286),
    "pwritev2": (328, 287),
    "lseek": (8, 62),
    "close": (3, 57),
    "close_range": (436, 436),
    "dup": (32, 23),
    "dup2": (33, None),
    "dup3": (292, 24),
    "sendfile": (40, 71),
    "copy_file_range": (326, 285),
    "ftruncate": (77, 46),
    "fsync": (74, 82),
    "fdatasync": (75, 83),
    "fadvise64": (221, 223),
    "fstat": (5, 80),
    "fstatfs": (138, 44),
    "getdents": (78, None),
    "getdents64": (217, 61),
    "fchdir": (81, 50),
    # Pipes and socket pairs, of which the bot holds both ends.
    "pipe": (22, None),
    "pipe2": (293, 59),
    "sendto": (44, 206),
    "recvfrom": (45, 207),
    "recvmsg": (47, 212),
    "shutdown": (48, 210),
    "getsockname": (51, 204),
    "getpeername": (52, 205),
    "getsockopt": (55, 209),
    # Looking at a path. Only bubblewrap hides what lies outside.
    "stat": (4, None),
    "lstat": (6, None),
    "newfstatat": (262, 79),
    "statx": (332, 291),
    "statfs": (137, 43),
    "access": (21, None),
    "faccessat": (269, 48),
    "faccessat2": (439, 439),
    "readlink": (89, None),
    "readlinkat": (267, 78),
    "getcwd": (79, 17),
    "chdir": (80, 49),
    # Changing files by a path, which Landlock or the read-only mounts restrict.
    "creat": (85, None),
    "umask": (95, 166),
    "mkdir": (83, None),
    "mkdirat": (258, 34),
    "rmdir": (84, None),
    "unlink": (87, None),
    "unlinkat": (263, 35),
    "rename": (82, None),
    "renameat": (264, 38),
    "renameat2": (316, 276),
    "link": (86, None),
    "linkat": (265, 37),
    "symlink": (88, None),
    "symlinkat": (266, 36),
    # Waiting on descriptors.
    "poll": (7, None),
    "ppoll": (271, 73),
    "select": (23, None),
    "pselect6": (270, 72),
    "epoll_create": (213, None),
    "epoll_create1": (291, 20),
    "epoll_ctl": (233, 21),
    "epoll_wait": (232, None),
    "epoll_pwait": (281, 22),
    "epoll_pwait2": (441, 441),
    "eventfd": (284, None),
    "eventfd2": (290, 19),
    "timerfd_create": (283, 85),
    "timerfd_settime": (286, 86),
    "timerfd_gettime": (287, 87),
    "signalfd": (282, None),
    "signalfd4": (289, 74),
    # Managing the bot's own memory, which counts towards its limit.
    "brk": (12, 214),
    "mmap": (9, 222),
    "munmap": (11, 215),
    "mremap": (25, 216),
    "mprotect": (10, 226),
    "madvise": (28, 233),
    "msync": (26, 227),
    "membarrier": (324, 283),
    "get_mempolicy": (239, 236),
    "pkey_alloc": (330, 289),
    "pkey_free": (331, 290),
    "pkey_mprotect": (329, 288),
    # Running threads.
    "futex": (202, 98),
    "futex_waitv": (449, 449),
    "set_robust_list": (273, 99),
    "set_tid_address": (218, 96),
    "rseq": (334, 293),
    "arch_prctl": (158, None),
    "sched_yield": (24, 124),
    # Questions to the scheduler, which change nothing.
    "sched_getaffinity": (204, 123),
    "sched_getparam": (143, 121),
    "sched_getscheduler": (145, 120),
    "sched_get_priority_max": (146, 125),
    "sched_get_priority_min": (147, 126),
    "getcpu": (309, 168),
    "getpriority": (140, 141),
    # Children, which inherit the sandbox and are counted.
    "fork": (57, None),
    "vfork": (58, None),
    "execve": (59, 221),
    "execveat": (322, 281),
    "exit": (60, 93),
    "exit_group": (231, 94),
    "wait4": (61, 260),
    "waitid": (247, 95),
    # Receiving signals.
    "rt_sigaction": (13, 134),
    "rt_sigprocmask": (14, 135),
    "rt_sigreturn": (15, 139),
    "rt_sigpending": (127, 136),
    "rt_sigsuspend": (130, 133),
    "rt_sigtimedwait": (128, 137),
    "sigaltstack": (131, 132),
    "restart_syscall": (219, 128),
    "pause": (34, None),
    # Reading clocks, sleeping, and timers that signal only the bot.
    "alarm": (37, None),
    "getitimer": (36, 102),
    "setitimer": (38, 103),
    "timer_create": (222, 107),
    "timer_settime": (223, 110),
    "timer_gettime": (224, 108),
    "timer_getoverrun": (225, 109),
    "timer_delete": (226, 111),
    "nanosleep": (35, 101),
    "clock_nanosleep": (230, 115),
    "clock_gettime": (228, 113),
    "clock_getres": (229, 114),
    "gettimeofday": (96, 169),
    "time": (201, None),
    "times": (100, 153),
    # Asking about the process, its user and the machine.
    "getpid": (39, 172),
    "getppid": (110, 173),
    "gettid": (186, 178),
    "getpgrp": (111, None),
    "getpgid": (121, 155),
    "getsid": (124, 156),
    "getuid": (102, 174),
    "geteuid": (107, 175),
    "getresuid": (118, 148),
    "getgid": (104, 176),
    "getegid": (108, 177),
    "getresgid": (120, 150),
    "getgroups": (115, 158),
    "capget": (125, 90),
    "getrlimit": (97, 163),
    "getrusage": (98, 165),
    "sysinfo": (99, 179),
    "uname": (63, 160),
    "getrandom": (318, 278),
    # Without capabilities, these can only give up a right.
    "setresuid": (117, 147),
    "setresgid": (119, 149),
    "setrlimit": (160, 164),
}

# Calls that are allowed only with the arguments that `main_filter` lists.
CONDITIONAL: Calls = {
    "open": (2, None),
    "openat": (257, 56),
    "ioctl": (16, 29),
    "fcntl": (72, 25),
    "clone": (56, 220),
    "prctl": (157, 167),
    "prlimit64": (302, 261),
    "socketpair": (53, 199),
    "kill": (62, 129),
    "tkill": (200, 130),
    "tgkill": (234, 131),
}

# Neither sandbox can restrict these calls to the bot's own files, so `syscall_proxy.py` performs them.
PROXIED: Calls = {
    "chmod": (90, None),
    "fchmod": (91, 52),
    "fchmodat": (268, 53),
    "utimensat": (280, 88),
}

# Unix socket calls, allowed only under bubblewrap, where a bot can reach no socket but its own.
SOCKETS: Calls = {
    "socket": (41, 198),
    "connect": (42, 203),
    "bind": (49, 200),
    "listen": (50, 201),
    "accept": (43, 202),
    "accept4": (288, 242),
    "setsockopt": (54, 208),
    "sendmsg": (46, 211),
}

# Calls that report success and do nothing. Only a call whose whole answer is its return value belongs here.
PRETENDED: Calls = {
    # A lock on a file that all can read would let two bots talk.
    "flock": (73, 32),
    # There is only one owner to give a file to, and `tar` and `cp -p` insist on trying.
    "chown": (92, None),
    "fchown": (93, 55),
    "lchown": (94, None),
    "fchownat": (260, 54),
}

# Calls that fail as on a file system that lacks them, which programs know how to work around.
UNSUPPORTED: Calls = {
    # One such call could fill the disk.
    "fallocate": (285, 47),
    # Landlock does not restrict extended attributes.
    "getxattr": (191, 8),
    "lgetxattr": (192, 9),
    "fgetxattr": (193, 10),
    "listxattr": (194, 11),
    "llistxattr": (195, 12),
    "flistxattr": (196, 13),
    "setxattr": (188, 5),
    "lsetxattr": (189, 6),
    "fsetxattr": (190, 7),
    "removexattr": (197, 14),
    "lremovexattr": (198, 15),
    "fremovexattr": (199, 16),
}

# Calls that fail as "not permitted", which tells an author more than "not implemented".
REFUSED: Calls = {
    # Leaving the process group, by which the supervisor finds a bot's processes.
    "setsid": (112, 157),
    "setpgid": (109, 154),
    # Taking another core, or reaching into another process.
    "sched_setaffinity": (203, 122),
    "setpriority": (141, 140),
    "ptrace": (101, 117),
    # Early Landlock does not restrict this call.
    "truncate": (76, 45),
}

EVERY = HARMLESS | CONDITIONAL | PROXIED | SOCKETS | PRETENDED | UNSUPPORTED | REFUSED
# Each call's number on this machine. AArch64 lacks some of the older calls.
NUMBERS = {
    name: number
    for name, (x86_64, aarch64) in EVERY.items()
    if (number := x86_64 if MACHINE == "x86_64" else aarch64) is not None
}

_ALLOW, _KILL, _ERROR, _NOTIFY = 0x7FFF0000, 0x80000000, 0x00050000, 0x7FC00000
_EVERY_BIT = 0xFFFFFFFF

_CLONE_ESCAPES = 0x7E028000  # any new namespace, and CLONE_PARENT
_IOCTLS = (0x5401, 0x5413, 0x541B, 0x5421, 0x5450, 0x5451)  # "is it a terminal?", FIONREAD, flags
_FCNTLS = (0, 1, 2, 3, 4, 1030, 1032)  # duplicate, get and set flags, pipe size; no F_SETOWN
# F_GETLK and F_OFD_GETLK write their answer into the caller's memory, so a filter cannot fake them.
# The kernel's own answer tells a bot nothing about other bots, because no bot can set a lock.
_GET_LOCK_FCNTLS = (5, 36)
_SET_LOCK_FCNTLS = (6, 7, 37, 38)  # F_SETLK, F_SETLKW and their F_OFD_ forms
_PRCTLS = (3, 15, 16, 23, 39, 0x53564D41)  # names of threads and mappings, and harmless questions
_SVE_PRCTLS = (50, 51)  # set and get a thread's own vector length, as a JVM does on ARM
_CONNECTED_SOCKETS = (1, 5)  # a datagram pair could still write to any socket file
_UNIX = 1


@cache
def main_filter(proxied: bool, own_sockets: bool = False, lone_pid: int | None = None) -> bytes:
    """Return the filter, as classic BPF, that denies every call that is not listed as allowed.

    `proxied` says that `notify_filter` is loaded too. `own_sockets` allows Unix sockets, for a sandbox in
    which no other program's can be reached. Where the kernel cannot keep signals inside the sandbox,
    `lone_pid` is the bot's own pid: the only one that it may signal without the syscall proxy.
    """
    allow, refuse, pretend = _verdict(_ALLOW), _fail(errno.EPERM), _fail(0)
    signal = allow if lone_pid is None else _when(0, (0, lone_pid), allow) + refuse
    connected = _when(1, _CONNECTED_SOCKETS, allow, 0xF) + refuse
    # Early Landlock lets a read-only open truncate a file.
    truncating = os.O_TRUNC | os.O_ACCMODE
    rules = {
        "ioctl": _when(1, _IOCTLS, allow) + _fail(errno.ENOTTY),
        # A lock on a file that all can read would let two bots talk, so setting one does nothing.
        "fcntl": _when(1, _FCNTLS + _GET_LOCK_FCNTLS, allow)
        + _when(1, _SET_LOCK_FCNTLS, pretend)
        + _fail(errno.EINVAL),
        "open": _when(1, (os.O_TRUNC, truncating), refuse, truncating) + allow,
        "openat": _when(2, (os.O_TRUNC, truncating), refuse, truncating) + allow,
        "clone": _when(0, (0,), allow, _CLONE_ESCAPES) + refuse,
        "prctl": _when(0, _PRCTLS + _SVE_PRCTLS, allow) + _fail(errno.EINVAL),
        "prlimit64": _when(0, (0,), allow) + refuse,
        "socketpair": connected,
        "kill": allow if proxied else signal,
        "tkill": signal,
        "tgkill": signal,
    }
    for calls, verdict in [
        (HARMLESS, allow),
        (PROXIED, allow if proxied else refuse),
        (SOCKETS, allow if own_sockets else refuse),
        (PRETENDED, pretend),
        (UNSUPPORTED, _fail(errno.EOPNOTSUPP)),
        (REFUSED, refuse),
    ]:
        rules |= dict.fromkeys(calls, verdict)
    if own_sockets:
        rules["socket"] = _when(0, (_UNIX,), connected) + refuse
    return _assemble(rules, otherwise=_fail(errno.ENOSYS))


@cache
def notify_filter(shared_memory: bool = False, renames: bool = False, signals: bool = False) -> bytes:
    """Return the seccomp filter that hands certain system calls to the supervisor, to perform for the bot.

    Calls that change a file's mode or times always go there, and each flag adds another kind. The filter
    cannot allow what `main_filter` denies.
    """
    allow, notify = _verdict(_ALLOW), _verdict(_NOTIFY)
    rules = dict.fromkeys(PROXIED, notify)
    if shared_memory:
        # A filter cannot read a path, but `sem_open` and `shm_open` always use one of these flags.
        shm_flags = os.O_EXCL | os.O_NOFOLLOW
        rules["open"] = _when(1, (0,), allow, shm_flags) + notify
        rules["openat"] = _when(2, (0,), allow, shm_flags) + notify
        rules |= dict.fromkeys(("link", "linkat", "unlink", "unlinkat"), notify)
    if renames:
        rules |= dict.fromkeys(("rename", "renameat", "renameat2"), notify)
    if signals:
        rules["kill"] = _when(0, (0,), allow) + notify
    return _assemble(rules, otherwise=allow)


def _assemble(rules: dict[str, bytes], otherwise: bytes) -> bytes:
    if AUDIT_ARCH is None:
        raise OSError(f"the system call filter knows x86_64 and aarch64, not {MACHINE}")
    own_architecture = _load(4) + _instruction(0x15, 1, 0, AUDIT_ARCH) + _verdict(_KILL)
    known = [(NUMBERS[name], rule) for name, rule in rules.items() if name in NUMBERS]
    return own_architecture + _load(0) + b"".join(_if_equal(*rule) for rule in known) + otherwise


def _when(argument: int, values: tuple[int, ...], then: bytes, mask: int = _EVERY_BIT) -> bytes:
    """Return BPF code that runs `then` if a system call's argument number `argument` is one of `values`.

    Only the low 32 bits are compared, which are all that the kernel uses, and only those in `mask`.
    """
    masked = _load(16 + 8 * argument) + _instruction(0x54, 0, 0, mask)
    return masked + b"".join(_if_equal(value, then) for value in values)


def _if_equal(value: int, then: bytes) -> bytes:
    return _instruction(0x15, 0, len(then) // 8, value) + then


def _load(offset: int) -> bytes:
    return _instruction(0x20, 0, 0, offset)


def _fail(code: int) -> bytes:
    return _verdict(_ERROR | code)


def _verdict(value: int) -> bytes:
    return _instruction(0x06, 0, 0, value)


def _instruction(code: int, skip_if_true: int, skip_if_false: int, value: int) -> bytes:
    return struct.pack("HBBI", code, skip_if_true, skip_if_false, value)
