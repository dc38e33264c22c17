"""The folder that `arena marks` writes."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import cast

from arena.bots.bundle import write_files
from arena.classroom import gradebook, similarity
from arena.classroom.feedback import write_feedback
from arena.classroom.marks import Marked, Sheet, Student
from arena.classroom.namings import System
from arena.errors import ArenaError
from arena.games import find_game
from arena.people import competitors
from arena.runner.pools import Pool
from arena.stats.score import Share
from arena.store import bots
from arena.store.workspace import Workspace
from arena.support.files import filling, is_vacant
from arena.support.names import name_key
from arena.support.progress import Progress
from arena.support.tables import Row, write_rows

MARKS, IMPORT, SIMILARITY, FEEDBACK = "marks.csv", "import.csv", "similarity.html", "feedback"


def check_is_new(folder: Path) -> None:
    if not is_vacant(folder):
        raise ArenaError(f"{folder} is not empty. Name a new folder.")


def write_folder(workspace: Workspace, pool: Pool, sheet: Sheet, folder: Path, progress: Progress) -> int:
    """Writes all of the folder or none of it. Returns how many leads the similarity report has."""
    workspace.expect_staging_in(folder)
    with filling(folder, 0o700) as draft:
        return _write(workspace, pool, sheet, draft, progress)


def _write(workspace: Workspace, pool: Pool, sheet: Sheet, folder: Path, progress: Progress) -> int:
    write_rows([_row(row, sheet.rivals) for row in sheet.rows], folder / MARKS)
    if sheet.scheme and (rows := gradebook.import_rows(*_for_import(sheet))):
        write_rows(rows, folder / IMPORT)
    sources = _Sources(workspace)
    labels = {}
    with progress(len(sheet.rows)) as advance:
        for row in sheet.rows:
            if version := (student := row.student).version:
                sources.digests[version.id] = version.digest
                labels[version.id] = (
                    competitors.label(owner) if (owner := student.team or student.person) else student.name
                )
                write_files(sources[version.id], folder / f"source-{_slug(student)}")
            write_feedback(workspace, pool, sheet, row, folder / FEEDBACK / _slug(student))
            advance(1)
    game = find_game(sheet.scope.conditions.game)
    pairs, copies = similarity.similar_pairs(sources, game), similarity.house_copies(sources, game)
    similarity.write_report(pairs, sources, labels, folder / SIMILARITY, copies)
    return len(pairs) + len(copies)


class _Sources(Mapping[int, Mapping[str, bytes]]):
    """Each version's files, read when they are asked for, as a class's may not fit in memory."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.digests: dict[int, str] = {}

    def __getitem__(self, version_id: int) -> dict[str, bytes]:
        with self._workspace.db.reading() as sql:
            return bots.bundle(sql, self.digests[version_id]).files()

    def __iter__(self) -> Iterator[int]:
        return iter(self.digests)

    def __len__(self) -> int:
        return len(self.digests)


def _row(marked: Marked, rivals: list[str]) -> Row:
    """Scripts may read it by position, so new columns go last."""
    student, version, person = marked.student, marked.student.version, marked.student.person
    row: Row = {"competitor": student.name}
    row |= dict.fromkeys(("bot", "version", "language", "submitted_utc", "retired", "source", "rating"))
    if version:
        sent = student.receipt.received_at if student.receipt else version.submitted_at
        row |= {
            "bot": version.name,
            "version": version.number,
            "language": version.language,
            "submitted_utc": f"{sent:%F %T}",
            "retired": "yes" if version.retired else "no",
            "source": f"source-{_slug(student)}",
            "rating": marked.rating and round(marked.rating, 2),
        }
    for rival in rivals:
        score = marked.played.get(rival)
        row |= {
            f"score_vs_{rival}": score and round(score.share, 4),
            f"games_vs_{rival}": score.games if score else 0,
        }
    row |= {
        "id": person and (person.ident or person.account),
        "team": student.team and student.team.name,
        "state": student.state,
        "late": "yes" if student.is_late else "no",
        "mark": marked.mark and f"{marked.mark:g}",
        "too_near": " ".join(marked.too_near),
        "feedback": f"{FEEDBACK}/{_slug(student)}/index.html",
    }
    for rival in rivals:
        played, sharper = marked.played.get(rival), marked.without_luck.get(rival)
        row |= _figures((f"low_vs_{rival}", f"high_vs_{rival}"), played.interval if played else ())
        row |= _figures(tuple(f"{part}_without_luck_vs_{rival}" for part in Share._fields), sharper or ())
    return row


def _figures(names: tuple[str, ...], figures: tuple[float, ...]) -> Row:
    return dict.fromkeys(names) | {
        name: round(figure, 4) for name, figure in zip(names, figures, strict=False)
    }


def unknown_to_the_system(sheet: Sheet) -> list[str]:
    """Those who have a mark, and no ID by which the course system could take it."""
    system, marks = _for_import(sheet)
    return [one.name for one in marks if system != "folder" and one.mark is not None and not one.ident]


def _for_import(sheet: Sheet) -> tuple[System, list[gradebook.Mark]]:
    systems = Counter(
        one.system
        for row in sheet.rows
        for one in (row.student.person, row.student.team)
        if one and one.account
    )
    people = [row.student.person for row in sheet.rows]
    # A roster's IDs may be the registrar's, and in the course system nobody's or someone else's.
    agree = [
        name_key(one.ident) == name_key(one.account) for one in people if one and one.ident and one.account
    ]
    are_its_own = 2 * sum(agree) >= len(agree)
    marks = [
        gradebook.Mark(
            row.student.name, one and (one.account or (one.ident if are_its_own else None)), row.mark
        )
        for row, one in zip(sheet.rows, people, strict=True)
    ]
    return cast(System, max(systems, key=systems.__getitem__, default="folder")), marks


def _slug(student: Student) -> str:
    letters = unicodedata.normalize("NFKD", student.name).encode("ascii", "ignore").decode().lower()
    number = (
        f"{student.person.id:03}" if student.person else f"bot{student.version and student.version.bot_id}"
    )
    return "-".join([number, *re.findall("[a-z0-9]+", letters[:64])])
