"""The stored form of a bot: a zip of its files, named by their content."""

import codecs
import hashlib
import io
import re
import zipfile
from collections.abc import Callable, Collection, Mapping
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from arena.bots.manifest import MANIFEST, read_manifest
from arena.bots.params import Params
from arena.support.settings import read_toml

_BUILD_FILE_FIRST = "-project"
_LFS_POINTER = re.compile(rb"(?s)version https://\S+/spec/v1\s.*\boid sha256:")


class Bundle(NamedTuple):
    digest: str
    archive: bytes

    @classmethod
    def of(cls, files: Mapping[str, bytes]) -> "Bundle":
        archive = io.BytesIO()
        with zipfile.ZipFile(archive, "w") as packed:
            for path in sorted(files):
                packed.writestr(zipfile.ZipInfo(path), files[path], zipfile.ZIP_DEFLATED, compresslevel=1)
        # A lone file's name stands apart: it can change how the file runs, but makes no new version.
        naming = [hashlib.sha256(path.encode()).hexdigest()[:16] for path in files if len(files) == 1]
        return cls("-".join([_content_digest(files, files.__getitem__), *naming]), archive.getvalue())

    @property
    def content_digest(self) -> str:
        return self.digest.partition("-")[0]

    @property
    def build_file_first(self) -> bool:
        """False for all that release 0.1.0 stored, which tries its entry file first."""
        return self.digest.endswith(_BUILD_FILE_FIRST)

    def with_build_file_first(self) -> "Bundle":
        """Like a lone file's name, this can change how the bot runs, but makes no new version."""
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

    def params(self) -> Params:
        """The values that its bot.toml declares."""
        with zipfile.ZipFile(io.BytesIO(self.archive)) as packed:
            return read_manifest(packed.read(MANIFEST)).params if MANIFEST in packed.namelist() else {}

    def with_params(self, setting: Params) -> "Bundle":
        """The same bot, with those values written into its bot.toml."""
        import tomli_w

        declared = self.params()
        if declared | setting == declared:
            return self
        files = self.files()
        manifest = read_toml(files[MANIFEST], MANIFEST) | {"params": declared | setting}
        bundle = Bundle.of(files | {MANIFEST: tomli_w.dumps(manifest).encode()})
        return bundle.with_build_file_first() if self.build_file_first else bundle


def _content_digest(paths: Collection[str], read: Callable[[str], bytes]) -> str:
    digest = hashlib.sha256()
    for path in sorted(paths):
        name = path if len(paths) > 1 else PurePosixPath(path).suffix
        digest.update(name.encode() + b"\0" + hashlib.sha256(read(path)).digest())
    return digest.hexdigest()


def write_files(files: Mapping[str, bytes], folder: Path) -> None:
    for path, content in files.items():
        first_line = content[:300].removeprefix(codecs.BOM_UTF8).partition(b"\n")[0]
        if first_line.startswith(b"#!") or path.lower().endswith((".sh", ".java")):
            # The kernel, shells and javac choke on what Windows editors add.
            content = content.removeprefix(codecs.BOM_UTF8)
            content = content.replace(b"\r\n", b"\n") if first_line.endswith(b"\r") else content
        target = folder / path
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(content)
        target.chmod(0o755)  # zips and Windows lose the run bit, so every file gets it


def lfs_pointers(files: Mapping[str, bytes]) -> list[str]:
    """The files that only stand in for large ones, as a clone without Git LFS leaves them."""
    return [path for path, content in files.items() if len(content) < 1024 and _LFS_POINTER.match(content)]
