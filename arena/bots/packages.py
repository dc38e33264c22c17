"""Lists the files of a folder or of a package (a zip or a tarball), without reading their content.

Every listing has safe paths, and leaves out clutter such as .git and virtual environments.
"""

import gzip
import io
import os
import re
import stat
import struct
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache, lru_cache, partial
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from arena.errors import ArenaError
from arena.support.text import encoding_of, excerpt, unicode_encoding

MOST_BYTES = 200 << 20  # in one bot, packed or unpacked
MOST_FILES = 10_000  # in one bot
MOST_LISTED = 10 * MOST_FILES  # members of a package, clutter included
MOST_UNPACKED = 256 << 20  # bytes in a tarball, whose clutter must be unpacked to be skipped

PACKAGE_SUFFIXES = (".zip", ".tar.gz", ".tgz", ".tar")
GZIP_MAGIC = b"\x1f\x8b"
# What the standard library raises for a damaged zip or gzip stream.
UNPACKING_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    struct.error,
    EOFError,
    ValueError,
    RuntimeError,
    OverflowError,
    OSError,
)
# A folder that holds one of these is a virtual environment, a cache, or the arena's own results.
_TOOL_MARKERS = ("pyvenv.cfg", "conda-meta/history", "CACHEDIR.TAG", "arena.db", "cache/CACHEDIR.TAG")
_CMAKE_CACHE = "CMakeCache.txt"
_CLUTTER = re.compile(
    r"\.git|\.github|\.hg|\.svn|\.idea|\.vscode|\.env|\.venv|\.\w+_cache|\.ipynb_checkpoints|\.DS_Store"
    r"|\._.*|\.#.*|__MACOSX|__pycache__|Thumbs\.db|desktop\.ini|Icon\r"
)
_IN_CLUTTER = re.compile(rf"/(?:{_CLUTTER.pattern})/")
_TOOL_LINK = re.compile(r"node_modules/\.bin/|compile_commands\.json$")  # links that no bot needs
_MOST_LINKS = 1000  # the most links that are followed in one package
_MOST_HOPS = 8  # the longest chain of links
_LONGEST_PATH, _DEEPEST_PATH = 500, 32

_ZIP_INDEX_SIGNATURE = b"PK\x01\x02"  # starts each member's record in the index, at the end of a zip
_ZIP_INDEX_SEARCHED = 64 << 20
_ZIP_UTF8_FLAG = 0x800
_ZIP_UNICODE_PATH = 0x7075  # the extra field in which some archivers repeat a name in UTF-8
_TAR_BLOCK = 512
_TAR_LONGEST_HEADER = 64 << 10
_TAR_EXTENDED = re.compile(rb"(?m)^\d{1,5} (path|linkpath|GNU\.sparse\.\w{1,20})=(.*)$")


class TooLarge(ArenaError):
    """Raised when a bot is over its limit in bytes."""


class TooManyFiles(ArenaError):
    """Raised when a bot, or the zip or tarball that holds it, has too many files."""

    def __str__(self) -> str:
        return f"A bot may have at most {MOST_FILES:,} files. Leave out what it does not need to play."


class LazyFile(NamedTuple):
    """A file whose size is known, and whose content is read only on request."""

    size: int
    read: Callable[[], bytes]
    offset: int = 0  # in its tarball, which is only quick to read from start to end
    link_target: Callable[[], str] | None = None  # of a package's symbolic link that is yet to be followed
    leads_to_no_file: bool = False  # true of a link inside the bot to a folder or to nothing

    @classmethod
    def holding(cls, content: bytes) -> "LazyFile":
        return cls(len(content), lambda: content)

    def cached(self) -> "LazyFile":
        """Return the same file, but unpacked only once however often it is read."""
        return self._replace(read=cache(self.read))


Listing = dict[str, LazyFile]  # by path
# A package's member as it is stored, unchecked. None is a special file, or a hard link to no member.
Member = tuple[str, LazyFile | None]
_LINK_TO_NO_FILE = LazyFile(0, bytes, leads_to_no_file=True)


class PackageIndex(NamedTuple):
    """The members of a zip or a tarball, with their paths not yet checked."""

    members: list[Member]
    guessed_encoding: str | None  # of the members' names, unless they are Unicode


def is_package(filename: str) -> bool:
    return filename.lower().endswith(PACKAGE_SUFFIXES)


def bare_name(filename: str) -> str:
    """Return a file's name without its suffix, counting .tar.gz as one suffix."""
    return PurePosixPath(re.sub(r"(?i)(?<=\.tar)\.gz$", "", filename)).stem


def is_clutter(path: Path) -> bool:
    """Say whether a path on disk belongs to a tool or an editor, as .git and a virtual environment do."""
    return is_named_as_clutter(path.name) or is_made_by_a_tool(lambda name: os.path.exists(path / name))


def is_made_by_a_tool(holds: Callable[[str], bool]) -> bool:
    """Say whether a folder is a tool's output. `holds` says whether it has a file at a relative path."""
    # After `cmake .`, the cache lies in the author's own folder.
    return any(map(holds, _TOOL_MARKERS)) or (holds(_CMAKE_CACHE) and not holds("CMakeLists.txt"))


def is_named_as_clutter(name: str) -> bool:
    return bool(_CLUTTER.fullmatch(name))


def check_limits(files: Listing, most_bytes: int = MOST_BYTES) -> None:
    if len(files) > MOST_FILES:
        raise TooManyFiles
    check_size(sum(file.size for file in files.values()), most_bytes)


def check_size(size: int, most_bytes: int = MOST_BYTES) -> None:
    if size > most_bytes:
        raise TooLarge(
            f"The bot takes {size / (1 << 20):,.0f} MiB, and the limit is {most_bytes >> 20} MiB, packed or "
            "unpacked. Leave out what it does not need to play."
        )


def checked_path(path: str) -> str:
    """Return a path in the form in which it is stored, or refuse one that is unsafe to write."""
    parts = [part for part in path.split("/") if part not in ("", ".")]
    if path.startswith("/") or ".." in parts or re.match(r"[A-Za-z]:/", path):
        raise ArenaError(f"The path {excerpt(path)!r} leaves the bot's folder. Pack the folder from inside.")
    is_text = not re.search(r"[\x00-\x1f\x7f\ud800-\udfff]", path)
    if not (
        is_text
        and 0 < len(parts) <= _DEEPEST_PATH
        and len(path) <= _LONGEST_PATH
        and (len(path.encode()) <= 255 or all(len(part.encode()) <= 255 for part in parts))
    ):
        raise ArenaError(
            f"The file name {excerpt(path, 80)!r} is over {_LONGEST_PATH} characters or {_DEEPEST_PATH} "
            "folders deep, or is not plain text. Rename it."
        )
    return "/".join(parts)


def with_composed_names(files: Listing) -> Listing:
    """Spell each accent in a path as one character (Unicode's NFC), as editors do and macOS may not."""
    if all(unicodedata.is_normalized("NFC", path) for path in files):
        return files
    composed: Listing = {}
    for path, file in files.items():
        if (name := unicodedata.normalize("NFC", path)) in composed:
            raise ArenaError(
                f"There are two files called {excerpt(name, 100)}, whose names differ only in how an accent "
                "is encoded. Remove one of them."
            )
        composed[name] = file
    return list_members(composed.items())


def list_folder(folder: Path) -> Listing:
    root = folder.resolve()
    files: Listing = {}
    pending, listed = [root], 0
    while pending:
        for found in os.scandir(pending.pop()):
            path = Path(found.path)
            if (listed := listed + 1) > MOST_LISTED or len(files) > 2 * MOST_FILES:
                raise TooManyFiles
            if is_named_as_clutter(found.name) or (found.is_dir() and is_clutter(path)):
                continue
            name = checked_path(path.relative_to(root).as_posix())
            is_inside = not found.is_symlink() or Path(os.path.realpath(path)).is_relative_to(root)
            if found.is_dir(follow_symlinks=False):
                pending.append(path)
            elif found.is_file() and is_inside:
                files[name] = LazyFile(found.stat().st_size, path.read_bytes)
            elif not found.is_symlink():
                _refuse_link(name)
            elif not _TOOL_LINK.search(name):
                files[name] = _LINK_TO_NO_FILE if is_inside else _outside_link(name)
    return files


def list_package(filename: str, data: bytes) -> Listing:
    """Return the files in a zip, a jar or a tarball by path, each to be unpacked only when it is read."""
    try:
        if filename.lower().endswith((".zip", ".jar")):
            return list_members(zip_index(io.BytesIO(data)).members)
        # A browser may unzip a .tar.gz and keep its name, so the content says whether it is compressed.
        stream = io.BytesIO(data)
        index = tar_index(gzip.GzipFile(fileobj=stream) if data.startswith(GZIP_MAGIC) else stream)
        return list_members(index.members)
    except UNPACKING_ERRORS as error:
        raise _damaged(error) from None


def list_members(found: Iterable[Member]) -> Listing:
    """Turn the members of a zip or tarball into a listing of files.

    Paths are checked, links are followed, and folders and clutter such as .git are left out.
    """
    # macOS keeps a folder's icon in a file whose name is not plain text.
    members = {checked_path(name): file for name, file in found if not name.endswith(("/", "Icon\r"))}
    cluttered = _folders_made_by_tools(members)
    files, links = {}, 0
    # In this order, a folder's content comes straight after the folder, and after a file of the same name.
    last_cluttered = last_file = "/"
    for key in sorted([*cluttered, *(f"{name}/" for name in members)]):
        if key.startswith(last_cluttered) and key != last_cluttered:
            continue
        if key in cluttered:
            last_cluttered = key
        if (name := key[:-1]) not in members or _IN_CLUTTER.search(f"/{key}"):
            continue
        if key.startswith(last_file):
            raise _damaged(f"{name!r} lies inside a file")
        last_file = key
        if (file := members[name]) and not file.link_target:
            files[name] = file
        elif not _TOOL_LINK.search(name):
            links += 1
            files[name] = (_followed(name, members) if links <= _MOST_LINKS else None) or _outside_link(name)
    return files


def _folders_made_by_tools(paths: Collection[str]) -> set[str]:
    """Return the folders, each ending in a slash, that are clutter by what they hold."""
    markers = (*_TOOL_MARKERS, _CMAKE_CACHE)
    marked = {path.removesuffix(one) for path in paths for one in markers if path.endswith(f"/{one}")}

    def holds(folder: str, name: str) -> bool:
        return folder + name in paths

    return {folder for folder in marked if is_made_by_a_tool(partial(holds, folder))}


def _followed(link: str, members: dict[str, LazyFile | None]) -> LazyFile | None:
    """Return the member that a link leads to, or None if that is outside the package or a special file."""
    reached: list[str] = []
    pending, hops = link.split("/"), 0
    while pending:
        if (part := pending.pop(0)) == "..":
            if not reached:
                return None
            reached.pop()
        elif (file := members.get("/".join([*reached, part]))) and file.link_target:
            target, hops = file.link_target(), hops + 1
            if re.match(r"/|[A-Za-z]:", target) or target.count("/") > _DEEPEST_PATH or hops > _MOST_HOPS:
                return None
            pending[:0] = target.split("/")
        elif part not in ("", "."):
            reached.append(part)
    return members.get("/".join(reached), _LINK_TO_NO_FILE)


def zip_index(stream: IO[bytes], most_listed: int = MOST_LISTED) -> PackageIndex:
    """Return a zip's members. A folder's name ends in a slash."""
    # The index's records are counted first, as parsing millions of them would be slow.
    stream.seek(max(0, stream.seek(0, os.SEEK_END) - _ZIP_INDEX_SEARCHED))
    chunks = iter(partial(stream.read, 1 << 20), b"")
    if sum(chunk.count(_ZIP_INDEX_SIGNATURE) for chunk in chunks) > most_listed:
        raise TooManyFiles
    archive = zipfile.ZipFile(stream)
    if len(infos := archive.infolist()) > most_listed:
        raise TooManyFiles
    return _with_decoded_names([(_zip_name(info), _zip_file(archive, info)) for info in infos])


def _zip_name(info: zipfile.ZipInfo) -> str | bytes:
    """Return a member's name as text if the zip says that it is UTF-8, and otherwise as bytes."""
    if info.flag_bits & _ZIP_UTF8_FLAG:
        return info.filename
    raw, extra = info.orig_filename.encode("cp437"), info.extra
    while len(extra) >= 4:
        kind, size = struct.unpack_from("<HH", extra)
        if kind == _ZIP_UNICODE_PATH and extra[5:9] == struct.pack("<I", zlib.crc32(raw)):
            return extra[9 : 4 + size].decode(errors="replace")
        extra = extra[4 + size :]
    return raw


def _zip_file(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> LazyFile | None:
    read = partial(_unzip, archive, info)
    if not stat.S_ISLNK(info.external_attr >> 16):
        return LazyFile(info.file_size, read)
    return _symbolic_link(info.filename, info.file_size, read)


def _unzip(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> bytes:
    # Other compression methods cannot be unpacked in bounded memory.
    if info.flag_bits & 1 or info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise _damaged("it has a password, or unusual compression")
    try:
        with archive.open(info) as member:
            return member.read(info.file_size + 1)
    except UNPACKING_ERRORS as error:
        raise _damaged(error) from None


def tar_index(
    stream: io.BufferedIOBase, most_bytes: int = MOST_UNPACKED, most_listed: int = MOST_LISTED
) -> PackageIndex:
    """Return the members of an uncompressed tar, without its folders.

    `tarfile` is not used: it reads extended headers of any length, and searches them in quadratic time.
    """

    @lru_cache(maxsize=1)  # hard links share their content
    def read(offset: int, size: int) -> bytes:
        stream.seek(offset)
        return stream.read(size)

    members: list[tuple[str | bytes, LazyFile | None]] = []
    files: dict[bytes, LazyFile] = {}
    for listed, header in enumerate(_tar_headers(read, most_bytes), 1):
        if listed > most_listed:
            raise TooManyFiles
        if header.kind == b"5" or header.name.endswith(b"/"):
            continue
        if header.kind in b"07\0":
            files[header.name] = LazyFile(header.size, partial(read, header.start, header.size), header.start)
            members.append((header.name, files[header.name]))
        elif header.kind == b"2":
            name, target = header.name.decode(errors="replace"), header.link_target
            members.append((header.name, _symbolic_link(name, len(target), partial(bytes, target))))
        else:
            members.append((header.name, files.get(header.link_target) if header.kind == b"1" else None))
    stream.read(_TAR_LONGEST_HEADER)  # makes gzip verify the checksum at its end
    return _with_decoded_names(members)


class _TarHeader(NamedTuple):
    kind: bytes  # the type flag: 0 or 7 is a file, 1 a hard link, 2 a symbolic link, 5 a folder, S sparse
    name: bytes
    link_target: bytes
    start: int  # of the content
    size: int


def _tar_headers(read: Callable[[int, int], bytes], most_bytes: int) -> Iterator[_TarHeader]:
    """Yield each member's header, with any PAX or GNU extended headers before it applied."""
    extended: dict[bytes, bytes] = {}
    offset = extended_bytes = 0
    while (block := read(offset, _TAR_BLOCK)) != bytes(_TAR_BLOCK):
        checksum = sum(block[:148] + b" " * 8 + block[156:])
        if len(block) < _TAR_BLOCK or _tar_number(block[148:156]) != checksum:
            raise _damaged("it is cut short, or is not a tar")
        kind, size, start = block[156:157], _tar_number(block[124:136]), offset + _TAR_BLOCK
        offset = start + -(-size // _TAR_BLOCK) * _TAR_BLOCK
        if offset > most_bytes:
            raise ArenaError(
                f"The tarball unpacks to over {most_bytes >> 20} MiB. Leave out what is not needed "
                "to play, such as .git and build output."
            )
        if kind in b"xgLK":
            extended_bytes += _TAR_BLOCK + size
            if size > _TAR_LONGEST_HEADER or extended_bytes > most_bytes // 8:
                raise _damaged("its headers are too long")
            text = read(start, size)
            long_name = {b"L": {b"path": text}, b"K": {b"linkpath": text}}.get(kind)
            extended |= long_name or dict(_TAR_EXTENDED.findall(text))
            continue
        folder = _tar_string(block[345:500]) if block[257:263] == b"ustar\0" else b""
        short_name = (folder + b"/" if folder else b"") + _tar_string(block[:100])
        name = _tar_string(extended.pop(b"path", b"")) or short_name
        link_target = _tar_string(extended.pop(b"linkpath", block[157:257]))
        yield _TarHeader(b"S" if extended else kind, name, link_target, start, size)
        extended = {}


def _tar_number(field: bytes) -> int:
    if field[0] & 0x80:  # base 256, for what octal cannot hold
        return int.from_bytes(field[1:])
    if not re.fullmatch(rb"[0-7]*", digits := field.strip(b" \0")):
        raise _damaged("it is not a tar")
    return int(digits or b"0", 8)


def _tar_string(field: bytes) -> bytes:
    return field.partition(b"\0")[0]


def _with_decoded_names(members: list[tuple[str | bytes, LazyFile | None]]) -> PackageIndex:
    """Index the members of a zip or tarball, decoding the names that are still bytes.

    The encoding may have to be guessed, as older archivers use the computer's code page without naming it.
    """
    names = b"\n".join(name for name, _ in members if isinstance(name, bytes))
    encoding = encoding_of(names)
    decoded = [
        ((name if isinstance(name, str) else name.decode(encoding, "replace")).replace("\\", "/"), file)
        for name, file in members
    ]
    return PackageIndex(decoded, None if unicode_encoding(names) else encoding)


def _symbolic_link(name: str, size: int, read_target: Callable[[], bytes]) -> LazyFile | None:
    """Return a symbolic link for `list_members` to follow, or None if its target is too long."""
    if size > _LONGEST_PATH:
        return None
    return _outside_link(name)._replace(link_target=lambda: read_target().decode(errors="replace"))


def _outside_link(name: str) -> LazyFile:
    """Return a stand-in for a link that leads out of the bot, which raises ArenaError when it is read.

    The error waits until then because the link may be among the files that are left out anyway.
    """
    return LazyFile(0, partial(_refuse_link, name))


def _refuse_link(name: str) -> bytes:
    raise ArenaError(
        f"{excerpt(name)!r} is a link that leads out of the bot, or a special file. Remove it, or put a "
        "plain copy in its place."
    )


def _damaged(cause: object) -> ArenaError:
    return ArenaError(f"The package cannot be read ({excerpt(str(cause))}). Pack it again as a plain zip.")
