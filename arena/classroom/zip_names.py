"""The names in a zip. Older tools write them in the computer's code page, and do not say which."""

import re
import struct
import unicodedata
import zlib
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from zipfile import ZipInfo

# Where two read equally well, the earlier is taken.
_CODE_PAGES = ("cp850", "cp852", "cp866", "cp1252", "cp1250", "gb2312", "cp932", "cp437")
_SAMPLE = 5000  # words
_IS_UTF8 = 0x800
_UNICODE_PATH = 0x7075


def zip_names(infos: Sequence[ZipInfo]) -> list[str]:
    names = [_name(info) for info in infos]
    legacy = [name for name in names if isinstance(name, bytes)]
    words = sorted({word for name in legacy for word in re.split(rb"[/ .]", name) if not word.isascii()})
    page = min(_CODE_PAGES, key=lambda page: _oddities(b" ".join(words[:_SAMPLE]).decode(page, "replace")))
    spelt = (name.decode(page, "replace") if isinstance(name, bytes) else name for name in names)
    return [name.replace("\\", "/") for name in spelt]


def _name(info: ZipInfo) -> str | bytes:
    """Bytes, if the code page is left to guess."""
    if info.flag_bits & _IS_UTF8:
        return info.filename
    raw, extra = info.orig_filename.encode("cp437"), info.extra
    while len(extra) >= 4:  # some tools add the name in UTF-8, after a checksum of the other
        kind, size = struct.unpack_from("<HH", extra)
        if kind == _UNICODE_PATH and extra[5:9] == struct.pack("<I", zlib.crc32(raw)):
            return extra[9 : 4 + size].decode(errors="replace")
        extra = extra[4 + size :]
    with suppress(UnicodeError):
        return raw.decode()
    return raw


def _oddities(text: str) -> int:
    """Counts what names do not have: symbols, and a capital or another script in the middle of a word."""
    odd = sum(not char.isascii() and _script(char) in ("", "HALFWIDTH") for char in text)
    for one, other in pairwise(text):
        if one.isalpha() and other.isalpha() and not (one + other).isascii():
            is_mixed = (_script(one) == "LATIN") != (_script(other) == "LATIN")
            odd += is_mixed or (one.islower() and other.isupper())
    return odd


def _script(char: str) -> str:
    return unicodedata.name(char, "").partition(" ")[0] if char.isalpha() else ""
