"""The seccomp filter and the syscall proxy. Every attempt aims at the bot's own things or a decoy."""

import errno
import os
import re
import signal
from pathlib import Path

import pytest

from arena.bots import Bundle
from arena.runner.backends.linux import seccomp
from arena.runner.build.program import run_once
from arena.runner.launcher import Resources
from tests.conftest import lacking
from tests.runner import altered_supervisor
from tests.runner.conftest import printed

PRELUDE = f"""
import ctypes, errno, fcntl, os, socket, stat
NUMBERS = {seccomp.NUMBERS}
scratch, libc = os.environ["TMPDIR"], ctypes.CDLL(None, use_errno=True)
def call(name, *arguments):
    words = [ctypes.c_long(word) if isinstance(word, int) else word for word in arguments]
    if libc.syscall(NUMBERS.get(name, name), *words) < 0:
        raise OSError(ctypes.get_errno(), "")
def outcome(code):
    try: exec(code)
    except OSError as error: return errno.errorcode.get(error.errno, "EPERM")
    return "done"
file = os.open(scratch + "/file", os.O_RDWR | os.O_CREAT)
"""
UNSUPPORTED = errno.errorcode[errno.EOPNOTSUPP]


def outcomes(build_cache, attempts):
    source = f"{PRELUDE}\nfor code in {list(attempts)!r}: print(outcome(code))"
    return dict(zip(attempts, printed(build_cache, {"main.py": source}), strict=True))


@pytest.mark.parametrize(("column", "header"), [(0, "*/asm/unistd_64.h"), (1, "asm-generic/unistd.h")])
def test_the_numbers_are_the_kernels(column, header):
    if not (found := list(Path("/usr/include").glob(header))):
        lacking("the kernel's headers")
    defined = dict(re.findall(r"#define __NR(?:3264)?_(\w+)\s+(\d+)", found[0].read_text()))
    defined.setdefault("newfstatat", defined.get("fstatat"))
    ours = {name: numbers[column] for name, numbers in seccomp.EVERY.items()}
    assert ours == {name: int(defined[name]) if name in defined else None for name in ours}


def test_the_filter_judges_arguments_and_denies_what_it_does_not_know(ring):
    # Each has arguments that the kernel itself would answer otherwise.
    expected = {
        "call(425, 0, None)": "ENOSYS",  # io_uring_setup
        "call('clone', 0x10000000 | 0x200, 0, 0, 0, 0)": "EPERM",  # a user namespace
        "call('clone', 0x8000 | 0x800, 0, 0, 0, 0)": "EPERM",  # a child for its parent
        "call('prctl', 4, 1)": "EINVAL",  # PR_SET_DUMPABLE, which could hide it from the supervisor
        "call('ptrace', 7, 0, 0, 0)": "EPERM",
        "fcntl.ioctl(file, 0x5452, bytes(4))": "ENOTTY",  # FIOASYNC
        "fcntl.fcntl(file, fcntl.F_SETOWN, 0)": "EINVAL",
        "call('fallocate', file, 0, 0, 1)": UNSUPPORTED,
        "os.setxattr(scratch + '/missing', 'user.note', b'')": UNSUPPORTED,
        "os.truncate(scratch + '/file', 0)": "EPERM",
        "os.open(scratch + '/file', os.O_RDONLY | os.O_TRUNC)": "EPERM",
        "socket.socket(socket.AF_INET)": "EPERM",
        "socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)": "EPERM",
        "for _ in 'ab': fcntl.flock(os.open(__file__, 0), fcntl.LOCK_EX | fcntl.LOCK_NB)": "done",
        "fcntl.lockf(os.open(__file__, 0), fcntl.LOCK_EX)": "done",
        "os.chown(__file__, 1, 1); assert os.stat(__file__).st_uid == os.getuid()": "done",
    }
    if "open" in seccomp.NUMBERS:
        expected["call('open', os.fsencode(scratch + '/file'), os.O_RDONLY | os.O_TRUNC)"] = "EPERM"
    assert outcomes(ring.build_cache, expected) == expected


def test_a_lock_is_never_held_and_asking_about_one_says_so(ring):
    source = """
import fcntl, os, struct
def lock(command, kind):
    answer = fcntl.fcntl(os.open(__file__, os.O_RDONLY), command, struct.pack("h30x", kind))
    return struct.unpack_from("h", answer)[0]
for command in fcntl.F_SETLK, fcntl.F_SETLKW, fcntl.F_OFD_SETLK, fcntl.F_OFD_SETLKW:
    lock(command, fcntl.F_RDLCK)
for command in fcntl.F_GETLK, fcntl.F_OFD_GETLK:
    print(lock(command, fcntl.F_WRLCK) == fcntl.F_UNLCK)
"""
    assert printed(ring.build_cache, {"main.py": source}) == ["True", "True"]


@pytest.mark.skipif(seccomp.MACHINE != "x86_64", reason="AArch64 has no such door")
def test_the_calls_of_another_architecture_are_fatal(ring):
    source = """
import ctypes, mmap, os
code = mmap.mmap(-1, 4096, mmap.MAP_PRIVATE, prot=7)
code.write(bytes.fromhex("b814000000 cd80 c3"))  # getpid, as i386 asks for it
if os.fork() == 0:
    ctypes.CFUNCTYPE(None)(ctypes.addressof(ctypes.c_char.from_buffer(code)))()
else:
    print(os.waitstatus_to_exitcode(os.wait()[1]))
"""
    fatal = [[str(-signal.SIGSYS)], [str(-signal.SIGSEGV)]]  # the second where the kernel has no i386
    assert printed(ring.build_cache, {"main.py": source}) in fatal


def test_the_syscall_proxy_cannot_be_led_out_of_the_bots_folders(ring, tmp_path):
    (decoy := tmp_path / "secret").write_text("a decoy")
    before = decoy.stat()
    results = outcomes(
        ring.build_cache,
        [
            f"os.symlink({str(decoy)!r}, scratch + '/link'); os.utime(scratch + '/link')",
            f"os.symlink({str(tmp_path)!r}, scratch + '/out'); os.chmod(scratch + '/out/secret', 0)",
            f"os.chdir(scratch); os.chmod('../' * 20 + {str(decoy)!r}, 0)",
            "os.chmod(f'/proc/self/fd/{os.open(__file__, os.O_PATH)}', 0o644)",
            "os.utime(os.open(__file__, 0))",
            "os.link(__file__, scratch + '/hard')",
            "os.link(scratch + '/link', scratch + '/soft'); open(scratch + '/soft')",
            f"os.link(scratch + '/file', {str(tmp_path / 'new')!r})",
            "os.open('/dev/shm/link', os.O_RDWR | os.O_EXCL)",
            "os.open('/dev/shm/..', os.O_NOFOLLOW)",
            f"os.unlink('/dev/shm/../..' + {str(decoy)!r})",
            "call('fchmodat', -100, -1, 0)",
            "call('utimensat', file, None, 1, 0)",
        ],
    )
    if ring.build_cache.sandbox == "bubblewrap":  # where it is the folder above the scratch folder, and empty
        del results["os.open('/dev/shm/..', os.O_NOFOLLOW)"]
    assert [attempt for attempt, result in results.items() if result == "done"] == []
    assert decoy.stat().st_ctime_ns == before.st_ctime_ns and os.listdir(tmp_path) == ["secret"]


def test_a_folder_whose_name_only_begins_alike_is_not_the_bots(landlocked, tmp_path):
    (tmp_path / "own").mkdir()
    (decoy := tmp_path / "own-not").mkdir(0o700)
    spec = landlocked.prepare(Bundle.of({"main.sh": b"true"})).launch_spec(Resources(100))
    build = spec._replace(
        command=["chmod", "777", str(decoy)], folder=str(tmp_path / "own"), may_write_folder=True
    )
    assert run_once(build, 30).status.code == 1 and decoy.stat().st_mode & 0o777 == 0o700


def test_a_call_to_the_syscall_proxy_tells_no_more_of_a_path_than_a_look_does(ring, tmp_path):
    paths = [str(tmp_path), str(tmp_path / "missing")]
    linked = [
        f"os.symlink({path!r}, link := scratch + '/{n}'); os.chmod(link, 0o700)"
        for n, path in enumerate(paths)
    ]
    hidden = ring.build_cache.sandbox == "bubblewrap"
    assert list(outcomes(ring.build_cache, linked).values()) == ["ENOENT" if hidden else "EPERM", "ENOENT"]


def test_only_a_plain_file_is_handed_over_as_shared_memory(landlocked):
    attempt = "os.mkdir(scratch + '/folder'); os.open('/dev/shm/folder', os.O_NOFOLLOW)"
    assert outcomes(landlocked, [attempt]) == {attempt: "EPERM"}


def test_the_first_landlock_still_moves_files_and_signals_children(landlocked, supervisor_with, tmp_path):
    supervisor_with(altered_supervisor.first_landlock)
    (decoy := tmp_path / "secret").write_text("a decoy")
    expected = {
        "os.chdir(scratch); os.mkdir('a'); os.rename('file', 'a/file'); os.link('a/file', 'again')": "done",
        "os.mkdir('b'); os.rename('a/', scratch + '/b/a'); os.stat('b/a/file')": "done",
        f"os.rename({str(decoy)!r}, 'stolen')": "EACCES",
        "os.rename(scratch, scratch + '-moved')": "EACCES",
        "os.kill(os.posix_spawnp('sleep', ['sleep', '9'], {}), 9); assert os.wait()[1] == 9": "done",
        "os.kill(os.getpid(), 0); os.killpg(os.getpgrp(), 0)": "done",
        f"os.kill({os.getpid()}, 0)": "EPERM",
        f"os.killpg({os.getpgrp()}, 0)": "EPERM",
        f"call('tgkill', {os.getpid()}, {os.getpid()}, 0)": "EPERM",
        f"call('tkill', {os.getpid()}, 0)": "EPERM",
    }
    assert outcomes(landlocked, expected) == expected


def test_with_no_syscall_proxy_its_calls_are_refused(ring, supervisor_with):
    supervisor_with(altered_supervisor.no_syscall_proxy)
    expected = {"os.fchmod(file, 0o600)": "EPERM", "os.utime(file)": "EPERM"}
    assert outcomes(ring.build_cache, expected) == expected
