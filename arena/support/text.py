"""Decodes other people's text, whichever encoding they saved it in, and makes it safe to show."""

import codecs


def printable(text: str) -> str:
    """Escape the characters that could control a terminal or upset a database. Newlines and tabs stay."""
    return "".join(
        char if char.isprintable() or char in "\n\t" else char.encode("unicode_escape").decode()
        for char in text.replace("\r\n", "\n")
    )


def excerpt(text: str, most: int = 200) -> str:
    """Return the first `most` characters of a text, made printable, with an ellipsis if it was cut."""
    return printable(text[:most]) + ("…" if len(text) > most else "")


def counted(number: int, noun: str) -> str:
    """Return a number with its noun, such as "1 game" or "2,000 games"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def unicode_encoding(data: bytes) -> str | None:
    """Return the codec that reads `data` if it is UTF-8, or UTF-16 with a byte order mark. Otherwise None."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    try:
        data.decode()
    except UnicodeDecodeError:
        return None
    return "utf-8-sig"


def encoding_of(data: bytes) -> str:
    """Return the codec that reads `data`. A legacy code page is guessed, so pass all the text there is."""
    if encoding := unicode_encoding(data):
        return encoding
    import chardet  # slow to import, and seldom needed

    # chardet names no encoding for binary data.
    return chardet.detect(data, max_bytes=len(data), prefer_superset=True)["encoding"] or "utf-8"


def decode(data: bytes) -> str:
    """Return a whole file's text, without its byte order mark. Bytes that cannot be read become U+FFFD."""
    return data.decode(encoding_of(data), "replace")
