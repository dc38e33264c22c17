"""Command lines as the user's shell writes them: PowerShell on Windows, and a POSIX shell elsewhere."""

import re
import shlex
import sys

_SINGLE_QUOTES = "'\u2018\u2019\u201a\u201b"  # PowerShell takes the typographic ones for quotes too


def quote(word: str) -> str:
    """Quote a word for the user's shell, so that a command that they paste receives it unchanged."""
    return quote_for_powershell(word) if sys.platform == "win32" else shlex.quote(word)


def quote_for_powershell(word: str) -> str:
    if re.fullmatch(r"(--)?[\w.\\/][\w.\\/:@=+-]*", word):
        return word
    if not re.search('["$`%\u201c-\u201e]|\\\\$', word):
        return f'"{word}"'  # cmd.exe understands this form too
    return "'" + re.sub(f"[{_SINGLE_QUOTES}]", r"\g<0>\g<0>", word) + "'"


def split(line: str) -> list[str]:
    """Split a command line into words. On Windows a backslash is part of a path, and escapes nothing."""
    words = shlex.shlex(line, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if sys.platform == "win32":
        words.escape = ""
    return list(words)
