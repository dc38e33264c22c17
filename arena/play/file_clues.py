"""Adds to a check's report what only the bot's files can tell, such as the file that it probably meant."""

import platform
import posixpath
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress

from msgspec.structs import replace

from arena.bots import Submission
from arena.bots.missing_files import MissingFile, missing_file
from arena.bots.platforms import unbuilt_language, wrong_platform
from arena.errors import ArenaError
from arena.records.check_report import CheckReport, Diagnosis
from arena.support.settings import parse_toml
from arena.support.text import excerpt

Files = Mapping[str, bytes]

# What shells, loaders and linkers say of a file that was compiled for another platform.
_UNLOADABLE = re.compile(
    r"(?i)exec format|cannot execute|invalid ELF|wrong ELF|cannot open shared"
    r"|(file|wrong) format|incompatible"
)
# Git LFS's pointer, which a clone made without LFS has in place of a large file.
_LFS_POINTER = re.compile(rb"(?s)version https://\S+/spec/v1\s.*\boid sha256:")
_JVM_BUILD = re.compile(r"(?i)gradle|maven|mvn|sbt|kotlin|scala|groovy|clojure|\.java:\d+: error")


def with_clues(
    report: CheckReport, bot: Submission, errors: str = "", command: Sequence[str] = ()
) -> CheckReport:
    """Return a check's report with the notes and remedies that the bot's files suggest.

    `errors` is what a failed build or a crash said, and `command` is what started a bot that crashed.
    """
    files = bot.bundle.files()
    notes = [*_lfs_notes(files), *left_out_notes(bot.left_out)]
    if errors or command:
        notes += _python_version_notes(files)
        report = _explained(report, files, bot.left_out, errors, command)
    return replace(report, notes=(*report.notes, *notes))


def _explained(
    report: CheckReport, files: Files, left_out: Mapping[str, str], errors: str, command: Sequence[str]
) -> CheckReport:
    """Return a failed report with a better cause or remedy, if the files show one."""
    fault = report.fault or Diagnosis(report.error_line or "The build failed.")
    explanation = _cannot_run(files, errors, command)
    if fault.hint == "missing_tool":  # the hint must stay, as it keeps a student from a mark of 0
        return replace(report, fault=replace(fault, remedy=" ".join(explanation))) if explanation else report
    if explanation:
        cause, remedy = explanation
        return replace(report, fault=replace(fault, cause=cause, remedy=remedy, hint=None), error_line="")
    if not (missing := missing_file(errors)):
        return report
    if remedy := _near_file_remedy(missing, files, left_out):
        return replace(report, fault=replace(fault, remedy=remedy, hint=None))
    if len(files) == 1 and not fault.remedy:
        name = excerpt(missing.file_name, 100)
        remedy = f"Only one file was handed in. If {name} is part of the bot, hand it in too."
        return replace(report, fault=replace(fault, remedy=remedy, hint="missing_file"))
    return report


def _cannot_run(files: Files, errors: str, command: Sequence[str]) -> tuple[str, str] | None:
    """Return the cause and the remedy, if the bot failed on a file that the arena cannot run or compile."""
    program = command[0].removeprefix("./") if command else ""
    unloadable = {
        name
        for line in errors.splitlines()
        if _UNLOADABLE.search(line)
        for name in re.findall(r"[\w.+-]+", line)
    }
    for path, content in files.items():
        is_needed = path == program or posixpath.basename(path) in unloadable
        if is_needed and (explanation := wrong_platform(path, content)):
            return explanation
    return unbuilt_language(files) if program != "java" and _JVM_BUILD.search(errors) else None


def _near_file_remedy(missing: MissingFile, files: Files, left_out: Mapping[str, str]) -> str:
    """Return the remedy for a missing file that was left out, or that the bot has under a similar name."""
    name = excerpt(missing.name, 100)
    if near := missing.nearest(files):
        return f"The bot asked for {name}, and has {near}. Change the code or the file so that the two agree."
    if near := missing.nearest(left_out):
        reason = left_out.get(near.path, "build output")  # a folder is not listed, only the files in it
        return (
            f"The bot asked for {name}, but the arena left out {excerpt(near.path, 100)} as {reason}. "
            "Keep a plain copy in another place, such as data/."
        )
    # A stored version, or a bot that its sender's `arena submit` packed, has no list of what was left out.
    folder = re.match(r"(?:\./)?(build/|target/)", missing.name)
    if folder and not any(path.startswith(folder[1]) for path in files):
        return (
            f"The bot asked for {name}, but has no {folder[1]}, which is left out of a bot that has a build. "
            "Keep its data in another place, such as data/."
        )
    return ""


def _lfs_notes(files: Files) -> list[str]:
    """Return a note if some of the bot's files are only Git LFS pointers."""
    paths = [path for path, content in files.items() if len(content) < 1024 and _LFS_POINTER.match(content)]
    if not paths:
        return []
    return [
        f"Git LFS has left a pointer in place of the content of {excerpt(', '.join(paths))}. "
        "Run `git lfs pull`, and pack the bot from that folder."
    ]


def left_out_notes(left_out: Mapping[str, str]) -> list[str]:
    """Return a note for each reason for which files were left out. A build's folder is named only once."""
    groups: dict[str, dict[str, None]] = defaultdict(dict)
    for path, reason in left_out.items():
        groups[reason][re.sub(r"^(build|target|node_modules)/.*", r"\1/", path)] = None
    return [f"Left out as {reason}: {excerpt(', '.join(paths))}" for reason, paths in groups.items()]


def _python_version_notes(files: Files) -> list[str]:
    """Return a note if the bot's pyproject.toml asks for a Python other than the arena's."""
    if "pyproject.toml" not in files:
        return []
    from packaging.specifiers import InvalidSpecifier, SpecifierSet  # slow to import

    version = platform.python_version()
    with suppress(ArenaError, KeyError, TypeError, InvalidSpecifier):
        wanted = str(parse_toml(files["pyproject.toml"], "pyproject.toml")["project"]["requires-python"])
        if not SpecifierSet(wanted).contains(version, prereleases=True):
            return [f"pyproject.toml asks for Python {excerpt(wanted, 40)}, and this arena runs {version}."]
    return []
