"""Lays out a check's report for a competitor who has only a browser: the cause first, and no commands."""

import textwrap
from typing import NamedTuple

from arena.records.check_report import CheckReport, Hint

_WHOLE_FOLDER = "For a bot of several files, upload a .zip of their folder."
_HINTS: dict[Hint, str] = {
    "tight_limits": "Tell the organiser.",
    "missing_file": _WHOLE_FOLDER,
    "missing_library": _WHOLE_FOLDER,
}


class WebReport(NamedTuple):
    """A check's report, as a competitor's pages show it."""

    headline: str  # the cause of a failure, or the verdict on a bot that passed
    advice: str
    sections: list[tuple[str, str]]  # the evidence, each block with its heading


def for_web(report: CheckReport) -> WebReport:
    summary, _, older_text = report.summary.partition("\n")
    if older_text or report.ok:
        text = older_text.strip("\n") or report.details()
        return WebReport(summary, "", [("The check", textwrap.dedent(text))] if text else [])
    fault = report.fault
    stderr = [("The end of its error output", fault.stderr)] if fault and fault.stderr else []
    advice = [fault.advice(_HINTS)] if fault else []
    return WebReport(
        headline=report.error_line or (fault.cause if fault else summary),
        advice=" ".join([*advice, *report.notes]).strip(),
        sections=[*stderr, *report.evidence],
    )
