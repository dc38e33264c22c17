"""Recognises the errors that mean this machine lacks a program which a bot's build or script calls.

A bot can print these errors itself. So a match proves nothing, and may only lead to asking the organiser.
"""

import posixpath
import re
from collections.abc import Collection

from arena.support.text import excerpt

COMMAND_NOT_FOUND = 127  # a shell's exit status

_NAME = r"['\"`\u2018]?(?P<name>[\w+./-]{1,200})['\"`\u2019]?"
_ERRORS = (
    # Shells, and programs that start another
    rf": {_NAME}: (?:[Cc]ommand )?not found$",
    rf": {_NAME}: (?:bad interpreter|cannot execute: required file not found)",
    r": (?P<name>/[\w+./-]{0,200}bin/[\w+.-]{1,100}): (?:No such file|Permission denied)",
    rf"^(?:/usr/bin/)?(?:env|nice|xargs): {_NAME}: (?:No such file|Permission denied)",
    rf": (?:failed to run command|cannot run) {_NAME}: No such file",
    rf"^{_NAME} is not recognized as an internal or external command",
    # Make says the same of a missing makefile, but then adds that it has no rule to make one.
    rf"^g?make(?:\[\d+\])?: {_NAME}: (?:No such file|Permission denied)(?!.*\n.*No rule to make)",
    # CMake
    r"No CMAKE_\w+_COMPILER could be found|is not a full path (?:and was not found|to an existing compiler)",
    r"Could NOT find \w+ \(missing:[\w\s]{1,200}_(?:EXECUTABLE|COMPILER)",
    r"Could not find \w+ using the following names|Could not find compiler set in",
    # Compilers that lack a part
    rf"error: (?:cannot execute|cannot find|linker) {_NAME}(?:: (?:execvp|posix_spawnp)| not found|$)",
    # Rust does not say what it could not find, so it may be a tool that build.rs starts.
    r"panicked at .{0,300}build\.rs.{0,20}\n.{0,300}(?:kind: NotFound|os error 2)",
    r"kind: NotFound.{0,300}build\.rs",
    r"[Ff]ailed to find tool|[Ii]s `\S{1,100}` (?:not )?installed\?|pkg-config command could not be found",
    # Python, Node, Java and Go, when they start a program
    rf", in _(?:execute_child|execvpe)\n(?: .*\n){{0,12}}FileNotFoundError: [^:\n]*(?:: {_NAME})?",
    rf"\bspawn(?:Sync)? {_NAME} ENOENT",
    rf"Cannot run program {_NAME}",
    rf"exec: {_NAME}: executable file not found",
    # A tool that is too old
    r"CMake [\d.]+ or higher is required|requires rustc [\d.]+|feature `edition\d+` is required",
    r"module requires Go [\d.]+|go\.mod requires go >=",
)


def missing_tool(output: str, paths: Collection[str], status: int | None = None) -> str:
    """Return a sentence that quotes the error in `output` which suggests a missing tool, or "" if none does.

    `paths` are the bot's own files, and `status` is the exit status of the command that printed `output`.
    """
    for pattern in _ERRORS:
        for found in re.finditer(pattern, output, re.MULTILINE):
            if _could_be_a_tool(found.groupdict().get("name"), paths):
                start = output.rfind("\n", 0, found.end()) + 1
                return _sentence(output[start:].partition("\n")[0])
    # A script may hide the shell's error, and leave only its exit status to show.
    has_the_status = status == COMMAND_NOT_FOUND or f"] Error {COMMAND_NOT_FOUND}" in output  # from Make
    if has_the_status and not re.search("not found|No such file", output):
        return _sentence(f"exit status {COMMAND_NOT_FOUND}, for a command that was not found")
    return ""


def _could_be_a_tool(name: str | None, paths: Collection[str]) -> bool:
    """Say whether a command that was not found is the machine's to provide, and not the bot's."""
    if name is None or name.startswith("/"):
        return True
    if "/" in name:  # a script that exists is "not found" if its interpreter is missing
        return posixpath.normpath(name) in paths
    return name not in paths  # or else the author only left out its ./


def _sentence(error: str) -> str:
    return f"This machine may lack a tool that the bot needs ({excerpt(error.strip(), 150)})."
