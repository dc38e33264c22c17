"""Parses Python source that may be broken, from any thread."""

import ast
import threading
import warnings

# Some releases of Python 3.11 and 3.12 raise SystemError if two threads build a syntax tree at once.
_ONE_AT_A_TIME = threading.Lock()


def parse_python(source: str | bytes) -> ast.Module | None:
    """Return the syntax tree of some Python source, or None if it is not valid."""
    try:
        with _ONE_AT_A_TIME, warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
