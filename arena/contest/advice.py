"""A check's report, retold for someone who has only a browser: the cause first, and no commands to run."""

import re
import textwrap
from typing import NamedTuple

from msgspec.structs import replace

from arena.records.saved_game import SavedGame

_IN_A_BROWSER = {
    r",? or (raise --[\w-]+|use `arena [^`]*`)": "",
    r"put it beside the bot, and name their folder and not the one file": (
        "put it in one folder with the bot, and upload a .zip of that folder"
    ),
    r"add it to ARENA_LIBRARIES": "offer it",
    r"so raise them\.": "so tell the organiser.",
    r'(?m)^( +)File "/.*/arena/sdk\.py".*\n(\1 .*\n)*': "",  # a traceback's steps through the SDK
}
_PYTHON_ERROR = re.compile(
    r'File "(?:\./)?([^/"][^"]*)", line (\d+)(?s:(?!File "[^/]).)*?^([\w.]+: .*|\w+Error)$', re.M
)
_OTHER_ERROR = re.compile(
    r"^(.*\berror(\[\w+\])?: .*|\S+\.go:\d+:\d+: .*|\w*Error\b.*|Exception in thread .*|panic: .*"
    r"|thread .* panicked at .*(\n.*)?|.*\bwhat\(\): .*|.*undefined reference .*)$",
    re.M,
)
_SECTION = re.compile(r"\A([^\n]{1,60}):\n(    .*)\Z", re.S)


class Retold(NamedTuple):
    cause: str  # one line; for a bot that passed, the verdict
    advice: str
    sections: list[tuple[str, str]]  # the evidence, each with its heading


def _reworded(text: str) -> str:
    for terminal, browser in _IN_A_BROWSER.items():
        text = re.sub(terminal, browser, text)
    return text


def for_a_browser(saved: SavedGame) -> SavedGame:
    return replace(saved, record=replace(saved.record, detail=_reworded(saved.record.detail)))


def retell(report: str, passed: bool) -> Retold:
    verdict, _, rest = _reworded(report).partition("\n")
    if passed or not rest.strip():
        return Retold(verdict, "", [("The check", textwrap.dedent(rest))] if rest.strip() else [])
    # A section's lines are indented, so a blank line inside one is never followed by an unindented line.
    blocks = re.split(r"\n\n(?=\S)", rest.strip("\n"))
    titled = {found[1]: textwrap.dedent(found[2]) for block in blocks if (found := _SECTION.match(block))}
    plain = "\n\n".join(block for block in blocks if not _SECTION.match(block))
    if trouble := titled.pop("What went wrong", None):
        words, _, errors = trouble.partition(" The end of its stderr:\n")
        first, _, more = words.partition(". ")
        sections = [("The end of its error output", errors)] if errors else []
        sections += sorted(titled.items(), key=lambda section: section[0] != "It answered")
        return Retold(_error_in(errors) or first.rstrip(".") + ".", f"{more} {plain}".strip(), sections)
    return Retold(_error_in(rest) or verdict, "", [("What the server saw", rest.strip("\n"))])


def _error_in(output: str) -> str:
    """Python's last complaint, with the place in the bot's own files; or any other tool's first."""
    if found := _PYTHON_ERROR.findall(output):
        return "{2} ({0}, line {1})".format(*found[-1])
    other = _OTHER_ERROR.search(output)
    return " ".join(other[0].split()).removeprefix("./") if other else ""
