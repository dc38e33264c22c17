"""Reads an upload in a child process with capped memory and CPU time, so that it cannot stall the server."""

import os
import signal
import subprocess
import sys
from typing import IO

import msgspec

from arena.bots import Submission, TooLarge, read_upload
from arena.errors import ArenaError, Refusal, RefusalCause
from arena.support.resources import PACKAGE
from arena.support.text import excerpt, printable

_BOOT = f"import sys; sys.path.append({str(PACKAGE.parent)!r}); from {__name__} import main; main()"
_WAIT_SECONDS = 90  # how long the child may wait for a core or the disk


class Upload(msgspec.Struct, kw_only=True):
    """An upload's file name, the name that its sender chose for the bot, and the contest's size limit."""

    filename: str
    name: str | None
    limit_mb: int
    packed_from: str | None = None  # the file or folder of which the sender's program made this archive

    @property
    def source(self) -> str:
        """The name of the file or folder that the sender chose, made safe to store."""
        return printable(self.packed_from or self.filename)


class Caps(msgspec.Struct, kw_only=True):
    """The limits on memory and CPU time for the child process that reads one upload."""

    memory_mb: int
    cpu_seconds: float


class _Outcome(msgspec.Struct):
    bot: Submission | None = None
    cause: RefusalCause = "bot"
    message: str = ""


def check_size(size: int, limit_mb: int) -> None:
    if size > limit_mb << 20:
        raise Refusal("size", _too_large(limit_mb))


def _too_large(limit_mb: int) -> str:
    return (
        f"The bot is over this contest's limit of {limit_mb} MiB, packed or unpacked. "
        "Leave out what it does not need to play."
    )


def _caps_for(size: int, limit_mb: int) -> Caps:
    """Return the memory and CPU time allowed for reading an upload of `size` bytes.

    The memory allows for four copies of the bot: as uploaded, unpacked, packed again, and in the reply.
    """
    return Caps(memory_mb=100 + 4 * limit_mb, cpu_seconds=2 + limit_mb / 40 + size / (4 << 20))


def unpack(file: IO[bytes], upload: Upload, caps: Caps | None = None) -> Submission:
    """Return the bot in an uploaded file. Raises Refusal if it has none, or costs too much to read."""
    caps = caps or _caps_for(file.seek(0, os.SEEK_END), upload.limit_mb)
    file.seek(0)
    command = [sys.executable, "-P", "-c", _BOOT, msgspec.json.encode((upload, caps)).decode()]
    try:
        done = subprocess.run(
            command, stdin=file, capture_output=True, timeout=caps.cpu_seconds + _WAIT_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise Refusal("busy", "The server is too busy to read the upload. Try again soon.") from None
    if sys.platform == "linux" and done.returncode == -signal.SIGPROF:
        raise _too_costly(f"{caps.cpu_seconds:.2g} s")
    if done.returncode:
        last_line = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise ArenaError(f"The reader of uploads ended with {done.returncode}. {last_line}")
    outcome = msgspec.msgpack.decode(done.stdout, type=_Outcome)
    if outcome.bot is None:
        raise Refusal(outcome.cause, outcome.message)
    return outcome.bot


def main() -> None:
    """Run as the child process: read the upload from stdin, and write the outcome to stdout."""
    upload, caps = msgspec.json.decode(os.fsencode(sys.argv[1]), type=tuple[Upload, Caps])
    _limit_this_process(caps)
    try:
        data = sys.stdin.buffer.read()
        outcome = _Outcome(read_upload(upload.filename.rstrip(), data, upload.name, upload.limit_mb << 20))
    except MemoryError:
        outcome = _Outcome(message=str(_too_costly(f"{caps.memory_mb} MB of memory")))
    except TooLarge:
        outcome = _Outcome(cause="size", message=_too_large(upload.limit_mb))
    except ArenaError as error:
        outcome = _Outcome(message=str(error))
    except Exception as error:  # only the upload can have caused it, so it is not reported as the server's
        outcome = _Outcome(message=f"The upload cannot be read ({excerpt(repr(error))}). Pack it again.")
    sys.stdout.buffer.write(msgspec.msgpack.encode(outcome))


def _limit_this_process(caps: Caps) -> None:
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (caps.memory_mb << 20, caps.memory_mb << 20))
        signal.setitimer(signal.ITIMER_PROF, caps.cpu_seconds)
    else:
        raise ArenaError("Uploads are read only on Linux.")


def _too_costly(cap: str) -> Refusal:
    return Refusal(
        "bot", f"The upload takes more than {cap} to read. Send a plain zip of fewer, smaller files."
    )
