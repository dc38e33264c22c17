"""The stored form of a bot: a zip of its files, named by their content."""

import codecs
import hashlib
import io
import re
import sys
import zipfile
from collections.abc import Callable, Collection, Mapping
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from arena.bots.manifest import MANIFEST, read_manifest
from arena.bots.packages import Listing, list_package
from arena.bots.params import Params
from arena.errors import ArenaError
from arena.support.files import windows_problem
from arena.support.settings import read_toml

_BUILD_FILE_FIRST = "-project"
_LFS_POINTER = re.compile(rb"(?s)version https://\S+/spec/v1\s.*\boid sha256:")


class Bundle(NamedTuple):
    """A bot's files as a zip, and the digest that identifies them.

    The digest is a hash of the content, followed by suffixes for what changes how the bot runs without making
    a new version: a lone file's name, and `build_file_first`. Tournaments' commitments include digests, so
    this form must never change.
    """

    digest: str
    archive: bytes

    @classmethod
    def of(cls, files: Mapping[str, bytes]) -> "Bundle":
        archive = io.BytesIO()
        with zipfile.ZipFile(archive, "w") as packed:
            for path in sorted(files):
                packed.writestr(zipfile.ZipInfo(path), files[path], zipfile.ZIP_DEFLATED, compresslevel=1)
        naming = [hashlib.sha256(path.encode()).hexdigest()[:16] for path in files if len(files) == 1]
        return cls("-".join([_content_digest(files, files.__getitem__), *naming]), archive.getvalue())

    @property
    def content_digest(self) -> str:
        """The part of the digest that tells one version of a bot from another."""
        return self.digest.partition("-")[0]

    @property
    def build_file_first(self) -> bool:
        """Whether to try the bot's build file, such as a Makefile, before its entry file, such as main.c.

        It is set when a bot that has both is read. Versions stored by release 0.1.0 lack it, so that they
        still build into the programs that earned their ratings.
        """
        return self.digest.endswith(_BUILD_FILE_FIRST)

    def with_build_file_first(self) -> "Bundle":
        return self._replace(digest=self.digest + _BUILD_FILE_FIRST)

    def is_intact(self) -> bool:
        """Whether the archive still holds the files that its digest was made from."""
        try:
            with zipfile.ZipFile(io.BytesIO(self.archive)) as packed:
                return _content_digest(packed.namelist(), packed.read) == self.content_digest
        except MemoryError:
            raise
        except Exception:  # each decompressor that a damaged header may name has errors of its own
            return False

    def files(self) -> dict[str, bytes]:
        with zipfile.ZipFile(io.BytesIO(self.archive)) as packed:
            return {path: packed.read(path) for path in packed.namelist()}

    def listing(self) -> Listing:
        """Return the bot's files without unpacking them."""
        return list_package(".zip", self.archive)

    def params(self) -> Params:
        """Return the parameters that the bot's bot.toml declares."""
        with zipfile.ZipFile(io.BytesIO(self.archive)) as packed:
            return read_manifest(packed.read(MANIFEST)).params if MANIFEST in packed.namelist() else {}

    def with_params(self, setting: Params) -> "Bundle":
        """Return a copy of the bot with the parameter values in `setting` written into its bot.toml."""
        import tomli_w

        declared = self.params()
        if declared | setting == declared:
            return self
        files = self.files()
        manifest = read_toml(files[MANIFEST], MANIFEST) | {"params": declared | setting}
        bundle = Bundle.of(files | {MANIFEST: tomli_w.dumps(manifest).encode()})
        return bundle.with_build_file_first() if self.build_file_first else bundle


def is_of_one_file(digest: str) -> bool:
    """Say whether a bundle's digest is that of a lone file."""
    return "-" in digest.removesuffix(_BUILD_FILE_FIRST)


def _content_digest(paths: Collection[str], read: Callable[[str], bytes]) -> str:
    digest = hashlib.sha256()
    for path in sorted(paths):
        name = path if len(paths) > 1 else PurePosixPath(path).suffix
        digest.update(name.encode() + b"\0" + hashlib.sha256(read(path)).digest())
    return digest.hexdigest()


def write_files(files: Mapping[str, bytes], folder: Path) -> None:
    """Write a bot's files into a folder, ready to be run."""
    for path, content in files.items():
        first_line = content[:300].removeprefix(codecs.BOM_UTF8).partition(b"\n")[0]
        if first_line.startswith(b"#!") or path.lower().endswith((".sh", ".java")):
            # The kernel, shells and javac reject the byte order mark and line ends of Windows editors.
            content = content.removeprefix(codecs.BOM_UTF8)
            content = content.replace(b"\r\n", b"\n") if first_line.endswith(b"\r") else content
        if sys.platform == "win32" and (problem := windows_problem(path)):
            raise ArenaError(f"The bot's files cannot be written here. {problem} Rename it.")
        target = folder / path
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(content)
        target.chmod(0o755)  # zips and Windows lose the run bit, so every file gets it


def lfs_pointers(files: Mapping[str, bytes]) -> list[str]:
    """Return the files that are Git LFS pointers, which a clone without LFS has in place of large files."""
    return [path for path, content in files.items() if len(content) < 1024 and _LFS_POINTER.match(content)]
