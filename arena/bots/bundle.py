"""The stored form of a bot: a zip of its files, named by their content."""

import hashlib
import io
import zipfile
from collections.abc import Callable, Collection, Mapping
from pathlib import PurePosixPath
from typing import NamedTuple

from arena.bots.manifest import MANIFEST, read_manifest
from arena.bots.packages import Listing, list_package
from arena.bots.params import Params
from arena.support.settings import read_toml

_BUILD_FILE_FIRST = "-project"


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
