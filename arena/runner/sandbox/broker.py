"""Does for a bot what is safe on its own files, but which no sandbox can keep to them.

Landlock does not judge a file's mode or times, and under bubblewrap the devices are the host's. So
the filter refers those calls to the warden. It opens the file, looks where that really lies, and acts
on what it opened: nothing that the bot changes meanwhile can redirect it.

Under Landlock it also keeps the bot's /dev/shm, where semaphores live, in the scratch folder. For
an early Landlock it moves files between folders, and passes on signals to the bot's own processes.
"""

import errno
import fcntl
import os
import stat
import struct
from contextlib import ExitStack, suppress

from arena.runner.sandbox import kernel
from arena.runner.sandbox.syscalls import NUMBERS

_RECEIVE, _SEND, _ADD_DESCRIPTOR = 0xC0502100, 0xC0182101, 0x40182103
_REQUEST = struct.Struct("=QI4xi12x6Q")  # its id, the thread, the call, and the arguments
_CARRY_ON = 1
_PIDFD_SEND_SIGNAL, _PIDFD_OPEN = 424, 434  # not every build of Python has them
_HERE, _NO_FOLLOW = -100, 0x100  # AT_FDCWD and AT_SYMLINK_NOFOLLOW
_PLAIN_RENAMES = 0b11  # "do not replace", and "exchange"
_SHARED_MEMORY, _DESCRIPTORS = b"/dev/shm", b"/proc/self/fd/"
_LONGEST_PATH = 4096
_NAMES = {number: name for name, number in NUMBERS.items()}


class _LetThrough(Exception):
    """The call goes on as the bot made it. It can still change a path, so Landlock must judge that."""


class Broker:
    def __init__(self, listener: int, writable: list[str]) -> None:
        """The first of the `writable` folders is the scratch folder."""
        self.listener, self._writable = listener, list(map(os.fsencode, writable))

    def answer(self) -> None:
        """Answers the call that is waiting, unless its caller has been killed or interrupted."""
        with suppress(OSError), ExitStack() as opened:
            request = fcntl.ioctl(self.listener, _RECEIVE, bytes(_REQUEST.size))
            ticket, thread, number, *arguments = _REQUEST.unpack(request)
            result = code = flags = 0
            try:
                file = _Errand(thread, self._writable, opened).do(_NAMES[number], arguments)
                if file is not None:
                    gift = struct.pack("=QIIII", ticket, 0, file, 0, os.O_CLOEXEC)
                    result = fcntl.ioctl(self.listener, _ADD_DESCRIPTOR, bytearray(gift))
            except _LetThrough:
                flags = _CARRY_ON
            except OSError as error:
                code = error.errno or errno.EPERM
            fcntl.ioctl(self.listener, _SEND, struct.pack("=QqiI", ticket, result, -code, flags))


class _Errand:
    """One call. A path is the address of its text, beside the descriptor of the folder it starts from."""

    def __init__(self, thread: int, writable: list[bytes], opened: ExitStack) -> None:
        self._thread, self._process = thread, b"/proc/%d" % thread
        self._writable, self._opened = writable, opened

    def do(self, call: str, arguments: list[int]) -> int | None:
        """Returns the file that the call opens, if it opens one."""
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
        # The folders themselves stay closed to other users, and no file gets to run as its owner.
        if self._own_place(file) not in self._writable:
            os.chmod(_DESCRIPTORS + b"%d" % file, mode & 0o777)

    def _set_times(self, file: int, times: bytes | None) -> None:
        self._own_place(file)
        kernel.syscall(NUMBERS["utimensat"], _HERE, _DESCRIPTORS + b"%d" % file, times, 0)

    def _open_shared(self, path: int, flags: int) -> int:
        wanted = flags & (os.O_ACCMODE | os.O_CREAT | os.O_EXCL | os.O_TRUNC)
        # The bot may have put a link or a pipe there, to lead us out or to hold us up.
        file = self._keep(os.open(self._shared(path), wanted | os.O_NOFOLLOW | os.O_NONBLOCK, 0o600))
        if not stat.S_ISREG(os.fstat(file).st_mode):
            raise PermissionError
        return file

    def _move(self, call: str, old: tuple[int, bytes], new: tuple[int, bytes], flags: int = 0) -> None:
        kernel.syscall(NUMBERS[call], *old, *new, flags)

    def _signal(self, target: int, number: int) -> None:
        group = os.getpgid(self._thread)
        if target == -group or os.path.exists(self._process + b"/task/%d" % target):
            raise _LetThrough  # to itself, so no stranger can take over the id meanwhile
        if target <= 0:
            raise PermissionError
        process = self._keep(kernel.syscall(_PIDFD_OPEN, target, 0))
        if os.getpgid(target) != group:
            raise PermissionError
        kernel.syscall(_PIDFD_SEND_SIGNAL, process, number, None, 0)

    def _own_place(self, file: int) -> bytes:
        """Where an open file really is. Raises PermissionError unless the bot may write there."""
        place = os.readlink(_DESCRIPTORS + b"%d" % file)
        if not any((place + b"/").startswith(folder + b"/") for folder in self._writable):
            raise PermissionError
        return place

    def _shared(self, path: int) -> bytes:
        """What stands in for a file in /dev/shm."""
        with suppress(OSError):
            folder, name = os.path.split(self._text(path))
            if folder == _SHARED_MEMORY and name not in (b"", b".", b".."):
                return os.path.join(self._writable[0], name)
        raise _LetThrough

    def _entry(self, start: int, path: int) -> tuple[int, bytes]:
        """One of the bot's own folders, opened, and a name in it."""
        try:
            folder, name = os.path.split(self._text(path).rstrip(b"/"))
            opened = self._find(start, self._writable[0] if folder == _SHARED_MEMORY else folder or b".")
            self._own_place(opened)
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
        """Follows a path as the bot would, so that not even an error tells of what it cannot see."""
        if not path.startswith(b"/"):
            path = os.path.join(os.readlink(self._link_to(start)), path)
        root = self._keep(os.open(self._process + b"/root", os.O_PATH))
        return self._keep(kernel.open_in_root(root, path, os.O_PATH | (0 if follow else os.O_NOFOLLOW)))

    def _held(self, descriptor: int) -> int:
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
    """The kernel reads only the low 32 bits of an `int`."""
    return (argument + (1 << 31)) % (1 << 32) - (1 << 31)
