"""Where the languages are installed, which is all that a bot may read besides itself."""

import glob
import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import NamedTuple

from arena.bundle.languages import Language
from arena.errors import ArenaError

SYSTEM_PATH = ["/usr/local/bin", "/usr/bin", "/bin"]
_SYSTEM = """
/bin /lib /lib64 /usr/bin /usr/include /usr/lib /usr/lib64 /usr/libexec /usr/share
/usr/local/bin /usr/local/include /usr/local/lib /usr/local/share
/etc/alternatives /etc/ld.so.cache /etc/localtime /etc/java* /etc/.java /etc/ssl/openssl.cnf /nix/store
/sys/devices/system/cpu/online /sys/devices/system/cpu/possible
"""


class Runtime(NamedTuple):
    path: list[str]  # folders of programs
    readable: list[str]


@cache
def system() -> Runtime:
    """The machine's own programs and libraries, and the Python that runs the arena."""
    folders = [path for pattern in _SYSTEM.split() for path in sorted(glob.glob(pattern))]
    homes = {sys.base_prefix, sys.base_exec_prefix, os.path.realpath(sys.base_prefix)}
    folders += [f"{home}/{part}" for home in sorted(homes) for part in ("bin", "lib", "lib64")]
    return Runtime(SYSTEM_PATH, [folder for folder in folders if os.path.exists(folder)])


@cache
def toolchain(language: Language) -> Runtime:
    if not language.tool:
        return Runtime([], [])
    missing = ArenaError(f"A {language.name} bot needs `{language.tool}`. Install {language.install}.")
    if not (found := shutil.which(language.tool)):
        raise missing
    if language.locate:
        # From the root folder, so that no file of a submission can steer a version manager.
        answer = subprocess.run(language.locate.split(), capture_output=True, text=True, cwd="/", check=False)
        if answer.returncode or not (found := answer.stdout.strip()):
            raise missing
    real = Path(found).resolve()
    home = real if real.is_dir() else real.parent.parent
    parts = [home / part for part in language.needs]
    return Runtime([str(home / "bin")], [str(part) for part in parts if part.exists()])
