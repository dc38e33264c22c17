"""What is wrong with a bot, and the report of its check, as data that each front end puts into words.

A submission's report is stored as the JSON of `CheckReport`. A field may be added, with a default, but none
may be renamed or change its meaning.
"""

import textwrap
from collections.abc import Mapping

from msgspec import Struct

from arena.errors import Hint


class Diagnosis(Struct, frozen=True, omit_defaults=True):
    """Why a bot failed, and what its author can do.

    The sentences are shown on the web as well as on the command line, so they name no flag.
    """

    cause: str
    remedy: str = ""
    evidence: str = ""  # what the referee saw or measured
    stderr: str = ""  # the last lines that a crashed bot wrote there
    hint: Hint | None = None
    error_line: str = ""  # the error that a crashed bot died of, if its runtime reported one

    def advice(self, hints: Mapping[Hint, str]) -> str:
        """Return what the bot's author should do, followed by what the referee saw.

        `hints` has the caller's own wording for each hint, such as a sentence that names a flag.
        """
        return _sentences(self.remedy, hints.get(self.hint, "") if self.hint else "", self.evidence)

    def as_text(self, hints: Mapping[Hint, str] | None = None, gap: str = " ") -> str:
        """Return the cause, the advice and the end of stderr, with `gap` between them."""
        stderr = self.stderr and f"The end of its stderr:\n{self.stderr}"
        return gap.join(filter(None, [self.cause, self.advice(hints or {}), stderr]))


class CheckReport(Struct, frozen=True, omit_defaults=True):
    """The result of checking that one bot builds and plays.

    An old report, which was stored as plain text, has all of its text in `summary`.
    """

    ok: bool
    summary: str
    fault: Diagnosis | None = None
    error_line: str = ""  # the line of a compiler's or interpreter's output that says the most
    measurements: tuple[tuple[str, str], ...] = ()  # of a bot that passed, each with its label
    notes: tuple[str, ...] = ()
    evidence: tuple[tuple[str, str], ...] = ()  # blocks of text, each with its heading
    was_tried: bool = True  # False if the bot was turned down untried, or the server failed

    @classmethod
    def untried(cls, summary: str) -> "CheckReport":
        """Return the report of a submission that is turned down though nothing is known against its bot."""
        return cls(False, summary, was_tried=False)

    @property
    def is_inconclusive(self) -> bool:
        """Whether the bot may well work, as it was not tried, or the machine's limits or tools failed it."""
        return not self.was_tried or bool(self.fault and self.fault.hint in ("tight_limits", "missing_tool"))

    def __str__(self) -> str:
        return self.as_text()

    def as_text(self, hints: Mapping[Hint, str] | None = None) -> str:
        """Return the whole report as plain text. `hints` has the caller's own wording for each hint."""
        gap = "\n" if self.ok else "\n\n"
        return gap.join(filter(None, [self.summary, self.details(hints)]))

    def details(self, hints: Mapping[Hint, str] | None = None) -> str:
        """Return the report's text below its summary: a passing bot's measurements, or what went wrong."""
        if self.ok:
            return "\n".join(
                [*(f"    {label:<11}{value}" for label, value in self.measurements), *self.notes]
            )
        fault = [("What went wrong", self.fault.as_text(hints, gap="\n"))] if self.fault else []
        blocks = (f"{title}:\n{textwrap.indent(text, '    ')}" for title, text in (*fault, *self.evidence))
        return "\n\n".join([*self.notes, *blocks])


def _sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))
