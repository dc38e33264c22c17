"""Turns bytes into text, whichever encoding an editor, a spreadsheet or an archiver saved them in."""

import codecs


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
    import chardet  # It is slow to import, and is seldom needed.

    # chardet names no encoding for binary data.
    return chardet.detect(data, max_bytes=len(data), prefer_superset=True)["encoding"] or "utf-8"


def decode(data: bytes) -> str:
    """Return a whole file's text, without its byte order mark. Bytes that cannot be read become U+FFFD."""
    return data.decode(encoding_of(data), "replace")
