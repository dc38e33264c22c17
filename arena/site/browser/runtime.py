"""Pins the libraries that the browser pages load, and makes a local copy of them through npm."""

import base64
import gzip
import hashlib
import json
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path
from typing import NamedTuple

from arena.errors import ArenaError
from arena.support.files import write_whole
from arena.support.text import excerpt

CDN = "https://cdn.jsdelivr.net/npm/"  # serves each file of an npm package unchanged
_NPM_SECONDS = 300


class Library(NamedTuple):
    """One version of an npm package, with the digest of each file that the pages use."""

    name: str
    version: str
    digests: dict[str, str]  # in the form of HTML's `integrity` attribute

    @property
    def address(self) -> str:
        return f"{CDN}{self.name}@{self.version}/"

    @property
    def copy_name(self) -> str:
        """The name of the one script that holds the local copy."""
        return f"{self.name}-{self.version}.js"


PYODIDE = Library(
    "pyodide",
    "314.0.8",
    {
        "pyodide.mjs": "sha256-G7jMFPlAWqp81OAMEu3QqFOd6cwCZhjW7lqWY/Nn3HA=",
        "pyodide.asm.mjs": "sha256-IlFLi+aYDiigLIsdY4fOjf5mb8Tt+NVHz/Xc4p/02XI=",
        "pyodide.asm.wasm": "sha256-4U1JzsqbSg4nTqkY86iY3i04gLblVzps/hoiZ+zHAyk=",
        "python_stdlib.zip": "sha256-K9M5ShRb+75bvJ2darkTaru5hsb+9sFCs6KWIieqXCg=",
        "pyodide-lock.json": "sha256-XcL8EZEIvBSMdFfchudnW1yH4cr9QgucNMHq73s2wBA=",
    },
)
ACE = Library(
    "ace-builds",
    "1.45.2",
    {
        "src-min-noconflict/ace.js": "sha256-ZDCSOimj0w+U6zIXAKVuwSy4BgJwgxYyCH0Wa7rHrKk=",
        "src-min-noconflict/mode-python.js": "sha256-iOugfGH1Fo6+9UMj9uLTH34SnAWVTqaqWjsKBKKwOq0=",
        "src-min-noconflict/ext-searchbox.js": "sha256-Qn7FLK8B4CU2+EKa3rK67oLN0SLywlzwFmOVlzQBl3M=",
    },
)
LIBRARIES = (PYODIDE, ACE)


def has_copy(folder: Path) -> bool:
    return all((folder / library.copy_name).is_file() for library in LIBRARIES)


def fetch_copy(folder: Path) -> None:
    """Put a local copy of the libraries in `folder`, unless it has one. A failure changes nothing."""
    if has_copy(folder):
        return
    with tempfile.TemporaryDirectory() as scratch:
        _npm_pack(Path(scratch))
        made = {PYODIDE.copy_name: _pyodide_script(Path(scratch)), ACE.copy_name: _ace_script(Path(scratch))}
    for name, script in made.items():
        write_whole(folder / name, script)


def _npm_pack(folder: Path) -> None:
    """Download each library's archive into `folder`, without installing it or running any of it."""
    if (npm := shutil.which("npm")) is None:
        raise ArenaError("A local copy of Pyodide and the editor needs npm. Install Node.js, which has it.")
    wanted = [f"{library.name}@{library.version}" for library in LIBRARIES]
    flags = ["--ignore-scripts", "--prefer-offline", "--fetch-retries=0", "--no-update-notifier"]
    try:
        subprocess.run(
            [npm, "pack", *wanted, *flags, "--loglevel=error"],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=True,
            timeout=_NPM_SECONDS,
        )
    except subprocess.SubprocessError as error:
        said = (getattr(error, "stderr", None) or b"").decode(errors="replace").strip().partition("\n")[0]
        raise ArenaError(
            f"npm could not get {' and '.join(wanted)} ({excerpt(said) or 'it gave no reason'}). "
            "Check that npm reaches its registry, then try again."
        ) from None


def _unpack(library: Library, folder: Path, *notices: str) -> dict[str, bytes]:
    """Read a library's files and `notices` from its archive in `folder`, and check their digests."""
    files = {}
    with tarfile.open(folder / f"{library.name}-{library.version}.tgz", "r|gz") as archive:
        for member in archive:
            name = member.name.removeprefix("package/")
            if (name in library.digests or name in notices) and (file := archive.extractfile(member)):
                files[name] = file.read()
    for name, digest in library.digests.items():
        if f"sha256-{base64.b64encode(hashlib.sha256(files.get(name, b'')).digest()).decode()}" != digest:
            raise ArenaError(
                f"{name} in npm's {library.name}@{library.version} does not have the expected digest, so it "
                "was not used. Check which registry npm uses, run `npm cache clean --force`, and try again."
            )
    return files


def _pyodide_script(folder: Path) -> bytes:
    """Wrap Pyodide's files in a script, as a page that is opened from disk can load nothing else."""
    packed = {
        name: base64.b64encode(gzip.compress(content, compresslevel=4, mtime=0)).decode()
        for name, content in _unpack(PYODIDE, folder).items()
    }
    notice = f"Pyodide {PYODIDE.version}, under the Mozilla Public License 2.0. Its source is at pyodide.org."
    return f"// {notice}\nwindow.pyodideCopy = {json.dumps(packed)};\n".encode()


def _ace_script(folder: Path) -> bytes:
    files = _unpack(ACE, folder, "LICENSE")
    notice = b"".join(b"// " + line + b"\n" for line in files.get("LICENSE", b"").splitlines())
    return notice + b";\n".join(files[name] for name in ACE.digests)
