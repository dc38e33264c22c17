"""Copes with a console or pipe that is not UTF-8, as on Windows, or whose reader has gone."""

import codecs
import io
import sys

_IN_ASCII = {"…": "...", "–": "-", "−": "-", "×": "x", "’": "'", "±": "+/-", "→": "->", "·": "."}


def never_fail_to_encode() -> None:
    """Make stdout and stderr write a stand-in for each character that their encoding lacks."""
    codecs.register_error("arena", _stand_in)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="arena")


def stdout_is_closed() -> bool:
    """Return whether stdout holds text that it cannot write, as after `| head`."""
    try:
        sys.stdout.flush()
    except OSError:
        return True
    return False


def _stand_in(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    lacking = error.object[error.start : error.end]
    return "".join(_IN_ASCII.get(char) or ascii(char)[1:-1] for char in lacking), error.end
