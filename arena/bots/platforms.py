"""Recognises what the arena cannot run: programs for another machine, and languages that it cannot build."""

import os
import platform
import re
from collections.abc import Iterable

from arena.bots.manifest import MANIFEST
from arena.support.text import excerpt

BUILD_WRAPPERS = ("gradlew", "mvnw")  # scripts that download a build tool, and so are never the bot
JVM_LANGUAGES = {".kt": "Kotlin", ".scala": "Scala", ".groovy": "Groovy", ".clj": "Clojure"}

# A universal binary starts as a Java class does, but a class's version, in the eighth byte, is 45 or more.
_MACH_O = re.compile(rb"[\xce\xcf]\xfa\xed\xfe|\xca\xfe\xba\xbe\0\0\0[\x01-\x2c]")
_ELF_MACHINES = {3: "32-bit x86", 40: "32-bit ARM", 62: "x86-64", 183: "64-bit ARM", 243: "RISC-V"}
_PROCESSORS = {"x86_64": "x86-64", "amd64": "x86-64", "aarch64": "64-bit ARM", "arm64": "64-bit ARM"}


def this_platform() -> str:
    """Name this machine's platform as `compiled_for` would, such as "Linux on x86-64"."""
    system, machine = platform.system(), platform.machine()
    if system == "Linux":
        return f"Linux on {_PROCESSORS.get(machine.lower(), machine)}"
    return "macOS" if system == "Darwin" else system


def compiled_for(content: bytes) -> str | None:
    """Return the platform that a program or a shared library was compiled for. Other files have none."""
    if content.startswith(b"\x7fELF") and len(content) >= 20:
        machine = int.from_bytes(content[18:20], "little")
        return f"Linux on {_ELF_MACHINES.get(machine, 'another processor')}"
    if _MACH_O.match(content):
        return "macOS"
    if content.startswith(b"MZ") and content.startswith(b"PE\0\0", int.from_bytes(content[60:64], "little")):
        return "Windows"
    return None


def wrong_platform(path: str, content: bytes) -> tuple[str, str] | None:
    """Return the cause and the remedy if a file was compiled for another platform."""
    theirs, ours = compiled_for(content), this_platform()
    if theirs in (None, ours):
        return None
    return (
        f"{excerpt(path, 100)} was compiled for {theirs}, and this arena runs {ours}.",
        f"Hand in its source code for the arena to build, or compile it for {ours}.",
    )


def unbuilt_language(paths: Iterable[str]) -> tuple[str, str] | None:
    """Return the cause and the remedy if a path is in a JVM language that the arena cannot build."""
    for path in paths:
        if language := JVM_LANGUAGES.get(os.path.splitext(path)[1]):
            return (
                f"{excerpt(path, 100)} is in {language}, which the arena does not compile.",
                f"Hand in a jar that includes {language}'s runtime library, or give `build` and `run` in "
                f"{MANIFEST} if the arena's machine has its compiler.",
            )
    return None
