"""Performs, for a bot, the system calls that are safe on its own files but that no sandbox can limit to them.

Landlock does not restrict changes to a file's mode or times, and under bubblewrap the devices are the
host's. So seccomp notifies the supervisor of those calls. The proxy opens the file, checks where it really
is, and acts on the open file, so the bot cannot redirect the call by changing a path in the meantime.

Under Landlock the proxy also keeps the bot's /dev/shm, where semaphores live, in its scratch folder. On
kernels with an early Landlock it moves files between folders, and delivers signals among the bot's processes.
"""

import errno
import fcntl
import os
import stat
import struct
from contextlib import ExitStack, suppress

from arena.runner.backends.linux import system
from arena.runner.backends.linux.seccomp import NUMBERS

_RECEIVE, _SEND, _ADD_DESCRIPTOR = 0xC0502100, 0xC0182101, 0x40182103
_NOTIFICATION = struct.Struct("=QI4xi12x6Q")  # the call's id, the thread, its number, and the arguments
_CONTINUE = 1
_PIDFD_SEND_SIGNAL, _PIDFD_OPEN = 424, 434  # not every build of Python has them
_HERE, _NO_FOLLOW = -100, 0x100  # AT_FDCWD and AT_SYMLINK_NOFOLLOW
_PLAIN_RENAMES = 0b11  # "do not replace", and "exchange"
_SHARED_MEMORY, _DESCRIPTORS = b"/dev/shm", b"/proc/self/fd/"
_LONGEST_PATH = 4096
_NAMES = {number: name for name, number in NUMBERS.items()}


class _LetThrough(Exception):
    """Raised to let the kernel run the bot's call itself, under the sandbox's usual restrictions."""


class SyscallProxy:
    """Performs for one bot the system calls, such as chmod, that a sandbox cannot limit to its files."""

    def __init__(self, listener: int, writable: list[str]) -> None:
        """Serve the seccomp notifications that arrive on the descriptor `listener`.

        `writable` lists the folders that the bot may change, beginning with its scratch folder.
        """
        self.listener, self._writable = listener, list(map(os.fsencode, writable))

    def answer(self) -> None:
        """Perform or refuse the system call that the bot is waiting on, if it still is."""
        with suppress(OSError), ExitStack() as opened:
            notification = fcntl.ioctl(self.listener, _RECEIVE, bytes(_NOTIFICATION.size))
            call_id, thread, number, *arguments = _NOTIFICATION.unpack(notification)
            result = code = flags = 0
            try:
                file = _Request(thread, self._writable, opened).do(_NAMES[number], arguments)
                if file is not None:
                    addition = struct.pack("=QIIII", call_id, 0, file, 0, os.O_CLOEXEC)
                    result = fcntl.ioctl(self.listener, _ADD_DESCRIPTOR, bytearray(addition))
            except _LetThrough:
                flags = _CONTINUE
            except OSError as error:
                code = error.errno or errno.EPERM
            fcntl.ioctl(self.listener, _SEND, struct.pack("=QqiI", call_id, result, -code, flags))


class _Request:
    """One system call that a bot is waiting on.

    A `path` argument is an address in the bot's memory, and `start` is the bot's descriptor of the folder
    that a relative path starts from.
    """

    def __init__(self, thread: int, writable: list[bytes], opened: ExitStack) -> None:
        self._thread, self._process = thread, b"/proc/%d" % thread
        self._writable, self._opened = writable, opened

    def do(self, call: str, arguments: list[int]) -> int | None:
        """Perform the named system call for the bot, and return the descriptor of any file that it opens."""
        match call, arguments:
            case "chmod", [path, mode, *_]:
                self._set_mode(self._file(_HERE, path), mode)
            case "fchmod", [descriptor, mode, *_]:
                self._set_mode(self._held(descriptor), mode)
            case "fchmodat", [start, path, mode, *_]:
                self._set_mode(self._file(start, path), mode)
            case "utimensat", [start, path, times, flags, *_]:
                file = self._file(start, path, follow=not flags & _NO_FOLLOW) if path else self._held(start)
                self._set_times(file, self._memory(times, 32).ljust(32, b"\0") if times else None)
            case ("open", [path, flags, *_]) | ("openat", [_, path, flags, *_]):
                return self._open_shared(path, flags)
            case ("unlink", [path, *_]) | ("unlinkat", [_, path, 0, *_]):
                os.unlink(self._shared(path))
            case "link", [old, new, *_]:
                self._move("linkat", self._entry(_HERE, old), self._entry(_HERE, new))
            case "rename", [old, new, *_]:
                self._move("renameat2", self._entry(_HERE, old), self._entry(_HERE, new))
            case "linkat", [old_start, old, new_start, new, 0, _]:
                self._move("linkat", self._entry(old_start, old), self._entry(new_start, new))
            case "renameat", [old_start, old, new_start, new, *_]:
                self._move("renameat2", self._entry(old_start, old), self._entry(new_start, new))
            case "renameat2", [old_start, old, new_start, new, flags, _] if flags <= _PLAIN_RENAMES:
                self._move("renameat2", self._entry(old_start, old), self._entry(new_start, new), flags)
            case "kill", [target, number, *_]:
                self._signal(_as_int(target), _as_int(number))
            case _:
                raise _LetThrough
        return None

    def _set_mode(self, file: int, mode: int) -> None:
        # The writable folders themselves stay closed to other users, and setuid bits are dropped.
        if self._writable_path(file) not in self._writable:
            os.chmod(_DESCRIPTORS + b"%d" % file, mode & 0o777)

    def _set_times(self, file: int, times: bytes | None) -> None:
        self._writable_path(file)
        system.syscall(NUMBERS["utimensat"], _HERE, _DESCRIPTORS + b"%d" % file, times, 0)

    def _open_shared(self, path: int, flags: int) -> int:
        wanted = flags & (os.O_ACCMODE | os.O_CREAT | os.O_EXCL | os.O_TRUNC)
        # The bot may have put a link or a pipe there, to lead the proxy elsewhere or to block it.
        file = self._keep(os.open(self._shared(path), wanted | os.O_NOFOLLOW | os.O_NONBLOCK, 0o600))
        if not stat.S_ISREG(os.fstat(file).st_mode):
            raise PermissionError
        return file

    def _move(self, call: str, old: tuple[int, bytes], new: tuple[int, bytes], flags: int = 0) -> None:
        system.syscall(NUMBERS[call], *old, *new, flags)

    def _signal(self, target: int, number: int) -> None:
        group = os.getpgid(self._thread)
        if target == -group or os.path.exists(self._process + b"/task/%d" % target):
            raise _LetThrough  # the bot signals itself, so the id cannot be reused meanwhile
        if target <= 0:
            raise PermissionError
        process = self._keep(system.syscall(_PIDFD_OPEN, target, 0))
        if os.getpgid(target) != group:
            raise PermissionError
        system.syscall(_PIDFD_SEND_SIGNAL, process, number, None, 0)

    def _writable_path(self, file: int) -> bytes:
        """Return an open file's real path. Raise PermissionError unless the bot may write there."""
        place = os.readlink(_DESCRIPTORS + b"%d" % file)
        if not any((place + b"/").startswith(folder + b"/") for folder in self._writable):
            raise PermissionError
        return place

    def _shared(self, path: int) -> bytes:
        """Return the path in the scratch folder that stands in for a file in /dev/shm."""
        with suppress(OSError):
            folder, name = os.path.split(self._text(path))
            if folder == _SHARED_MEMORY and name not in (b"", b".", b".."):
                return os.path.join(self._writable[0], name)
        raise _LetThrough

    def _entry(self, start: int, path: int) -> tuple[int, bytes]:
        """Return (the open folder, the last name) for a path that the bot is renaming or linking.

        If the bot may not write in that folder, raise `_LetThrough` to leave the call to the sandbox.
        """
        try:
            folder, name = os.path.split(self._text(path).rstrip(b"/"))
            opened = self._find(start, self._writable[0] if folder == _SHARED_MEMORY else folder or b".")
            self._writable_path(opened)
        except OSError:
            raise _LetThrough from None
        return opened, name

    def _file(self, start: int, path: int, follow: bool = True) -> int:
        if not (text := self._text(path)):
            raise OSError(errno.ENOENT, "an empty path")
        # This is how C libraries change a file without following a link.
        if text.startswith(_DESCRIPTORS) and (number := text.removeprefix(_DESCRIPTORS)).isdigit():
            return self._held(int(number))
        return self._find(start, text, follow)

    def _find(self, start: int, path: bytes, follow: bool = True) -> int:
        """Open a path from the bot's own root, so that not even an error reveals files hidden from it."""
        if not path.startswith(b"/"):
            path = os.path.join(os.readlink(self._link_to(start)), path)
        root = self._keep(os.open(self._process + b"/root", os.O_PATH))
        return self._keep(system.open_in_root(root, path, os.O_PATH | (0 if follow else os.O_NOFOLLOW)))

    def _held(self, descriptor: int) -> int:
        """Open the file behind one of the bot's descriptors."""
        return self._keep(os.open(self._link_to(descriptor), os.O_PATH))

    def _link_to(self, descriptor: int) -> bytes:
        descriptor = _as_int(descriptor)
        return self._process + (b"/cwd" if descriptor == _HERE else b"/fd/%d" % descriptor)

    def _text(self, address: int) -> bytes:
        text, end, _ = self._memory(address, _LONGEST_PATH).partition(b"\0")
        if not end:
            raise OSError(errno.ENAMETOOLONG, "a path with no end")
        return text

    def _memory(self, address: int, size: int) -> bytes:
        if address >> 63:
            raise OSError(errno.EFAULT, "an address in the kernel")
        return os.pread(self._keep(os.open(self._process + b"/mem", os.O_RDONLY)), size, address)

    def _keep(self, descriptor: int) -> int:
        self._opened.callback(os.close, descriptor)
        return descriptor


def _as_int(argument: int) -> int:
    """Return a system call's argument as a C `int`, of which the kernel reads only the low 32 bits."""
    return (argument + (1 << 31)) % (1 << 32) - (1 << 31)
