"""Finds this machine's compilers and runtimes, which are what a bot may read besides its own files."""

import glob
import os
import re
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

from arena.bots import libraries
from arena.bots.languages import TOOLS
from arena.bots.languages.base import Toolchain
from arena.errors import ArenaError

if sys.platform == "win32":  # a Python from conda finds its DLLs through the PATH
    SYSTEM_PATH = [sys.base_prefix, os.path.join(sys.base_prefix, "Library", "bin")]
else:
    SYSTEM_PATH = ["/usr/local/bin", "/usr/bin", "/bin"]
_SYSTEM = """
/bin /lib /lib64 /usr/bin /usr/include /usr/lib /usr/lib64 /usr/libexec /usr/share
/usr/local/bin /usr/local/include /usr/local/lib /usr/local/share
/etc/alternatives /etc/ld.so.cache /etc/localtime /etc/java* /etc/.java /etc/ssl/openssl.cnf /nix/store
/sys/devices/system/cpu/online /sys/devices/system/cpu/possible
"""


class MissingTool(ArenaError):
    """Raised when a compiler or a runtime that a bot needs is not installed."""

    def __init__(self, name: str) -> None:
        self.install = TOOLS[name].install
        if sys.platform != "linux":
            self.install = re.sub(r" \(apt [^)]*\)|, or apt [^)]*", "", self.install)
        super().__init__(f"The bot needs `{name}`, which is not installed. Install {self.install}.")


@cache
def system() -> Toolchain:
    """Return the toolchain of every bot: the system's programs and libraries, and the arena's Python."""
    folders = [path for pattern in _SYSTEM.split() for path in sorted(glob.glob(pattern))]
    homes = {
        sys.base_prefix,
        sys.base_exec_prefix,
        os.path.realpath(sys.base_prefix),
        str(interpreter().parent.parent),
    }
    folders += [f"{home}/{part}" for home in sorted(homes) for part in ("bin", "lib", "lib64")]
    folders += [
        str(interpreter()),
        *(path for folder in _library_path() for path in _shared_libraries(folder)),
    ]
    search = (("LD_LIBRARY_PATH", ":".join(_library_path())),) if _library_path() else ()
    return Toolchain(SYSTEM_PATH, [folder for folder in folders if os.path.exists(folder)], search)


def interpreter() -> Path:
    """Return the real path of the Python that runs the arena, outside any virtual environment."""
    return Path(getattr(sys, "_base_executable", sys.executable)).resolve()


def _library_path() -> list[str]:
    """Return the folders in LD_LIBRARY_PATH, which environment modules and custom installations rely on."""
    listed = os.environ.get("LD_LIBRARY_PATH", "").split(":")
    return [os.path.realpath(folder) for folder in listed if os.path.isabs(folder) and os.path.isdir(folder)]


@cache
def toolchain(name: str) -> Toolchain:
    """Return the paths and environment that a bot needs to use the tool `name`, such as "gcc" or "node".

    Raises MissingTool if it is not installed.
    """
    if sys.platform == "win32":
        return _on_windows(name)
    tool = TOOLS[name]
    if tool.locate:
        if not (located := tool.locate(libraries.on_offer())):
            raise MissingTool(name)
        return located
    if tool.shipped_with:
        shared = toolchain(tool.shipped_with)
        if not shutil.which(name, path=":".join([*shared.path, *SYSTEM_PATH])):
            raise MissingTool(name)
        return shared
    home = _home_of(name)
    parts = [part for pattern in tool.readable for part in sorted(home.glob(pattern))]
    # A conda package relies on the other libraries in its environment.
    parts += [above / "lib" for above in home.parents[:2] if (above / "conda-meta").is_dir()]
    links_to_conda = tool.links_programs and (home / "conda-meta").is_dir()
    environment = (("LD_RUN_PATH", str(home / "lib")),) if links_to_conda else ()
    return Toolchain([str(home / "bin")], [str(part) for part in parts], environment)


def _on_windows(name: str) -> Toolchain:
    """Return a tool's toolchain on Windows, where there is no sandbox: just its folder on the PATH."""
    if not (found := shutil.which(name)) or not os.path.isabs(found):  # Windows also searches this folder
        raise MissingTool(name)
    # A bot gets another home folder, in which rustup would find no toolchain.
    rustup = os.environ.get("RUSTUP_HOME") or os.path.expanduser("~/.rustup")
    return Toolchain([os.path.dirname(found)], [], (("RUSTUP_HOME", rustup),))


@cache
def _home_of(name: str) -> Path:
    """Return the folder in which a tool is really installed: the one above its `bin`."""
    tool = TOOLS[name]
    if not (found := shutil.which(name)):
        raise MissingTool(name)
    home = Path(found).resolve().parent.parent
    if not tool.query or (tool.marker and any(home.glob(tool.marker)) and not _is_script(found)):
        return home
    with tempfile.TemporaryFile("w+") as script:  # CMake cannot read one from a pipe
        script.write(tool.query_input)
        script.seek(0)
        try:  # from the root folder, so that no file of a submission can steer a version manager
            said = subprocess.run(
                [found, *tool.query], stdin=script, capture_output=True, text=True, cwd="/", check=False
            )
        except OSError:
            raise MissingTool(name) from None
    if not said.returncode and (answer := re.search(tool.answer, said.stdout + said.stderr)):
        real = Path(answer[1].strip()).resolve()
        return real if real.is_dir() else real.parent.parent
    if tool.marker and not said.returncode:  # another compiler under that name, as on macOS
        return home
    raise MissingTool(name)


def _shared_libraries(folder: str) -> list[str]:
    """Return the paths that bots may read in a folder from LD_LIBRARY_PATH.

    That is the whole folder if its name or its parent's begins with "lib", and otherwise only its .so files.
    """
    if any(part.startswith("lib") for part in Path(folder).parts[-2:]):
        return [folder]
    return [str(path) for pattern in ("*.so", "*.so.*") for path in sorted(Path(folder).glob(pattern))]


def _is_script(path: str) -> bool:
    with open(path, "rb") as file:
        return file.read(2) == b"#!"
