"""Writes the folder of marks, feedback and source code that `arena marks` makes."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from arena.bots.unpacking import write_files
from arena.classroom import similarity, tables
from arena.classroom.feedback import write_feedback
from arena.classroom.gradebook import FilledSheet
from arena.classroom.marks import ClassMarks
from arena.classroom.tables import FEEDBACK, folder_name
from arena.errors import ArenaError
from arena.games import find_game
from arena.play.entries import Notify
from arena.runner.pools import Pool
from arena.store import assignments, bots
from arena.store.workspace import Workspace
from arena.support.files import filling, is_vacant
from arena.support.progress import Progress
from arena.support.tables import write_rows

MARKS, IMPORT, TERM, SIMILARITY = "marks.csv", "import.csv", "term.csv", "similarity.html"


def check_is_new(folder: Path) -> None:
    if not is_vacant(folder):
        raise ArenaError(f"{folder} is not empty. Name a new folder.")


def write_folder(
    workspace: Workspace,
    pool: Pool,
    class_marks: ClassMarks,
    filled: FilledSheet | None,
    given: Mapping[str, bytes],
    folder: Path,
    notify: Notify,
    progress: Progress,
) -> int:
    """Write the folder of marks, feedback and source code, either whole or not at all.

    Return how many suspected copies the similarity report lists. `given` holds the files that every student
    was given, which that report ignores.
    """
    workspace.expect_staging_in(folder)
    with filling(folder, 0o700) as staging:
        write_rows([tables.marks_row(class_marks, row) for row in class_marks.rows], staging / MARKS)
        if filled:
            (staging / IMPORT).write_bytes(filled.data)
        if term := tables.term_rows(workspace, class_marks, notify):
            write_rows(term, staging / TERM)
        sources, labels = _write_students(workspace, pool, class_marks, staging, progress)
        game = find_game(class_marks.selection.conditions.game)
        suspected = similarity.write_report(sources, labels, game, given, staging / SIMILARITY)
    if (
        class_marks.scheme
        and (assignment := class_marks.selection.assignment)
        and class_marks.scheme.text != assignment.scheme
    ):
        with workspace.db.writing() as sql:
            assignments.change(sql, assignment.id, scheme=class_marks.scheme.text)
    return suspected


class _StoredSources(Mapping[str, Mapping[str, bytes]]):
    """The files of each student's or team's bot, loaded on demand as a class's may not fit in memory."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.digests: dict[str, str] = {}

    def __getitem__(self, key: str) -> dict[str, bytes]:
        with self._workspace.db.reading() as sql:
            return bots.bundle(sql, self.digests[key]).files()

    def __iter__(self) -> Iterator[str]:
        return iter(self.digests)

    def __len__(self) -> int:
        return len(self.digests)


def _write_students(
    workspace: Workspace, pool: Pool, class_marks: ClassMarks, folder: Path, progress: Progress
) -> tuple[_StoredSources, dict[str, str]]:
    """Write each student's source code and feedback into `folder`.

    Return the files and the name of each student or team, under the same key, for the similarity report.
    """
    sources, labels, names = _StoredSources(workspace), {}, class_marks.names()
    with progress(len(class_marks.rows)) as advance:
        for row in class_marks.rows:
            student, owner = row.student, row.student.owner
            work = student.version or student.hand_in  # a bot that failed is compared too
            key = f"#{owner.id}" if owner else student.name
            if work:
                labels[key] = names.label(owner) if owner else key
            if work and work.digest:
                sources.digests[key] = work.digest
                write_files(sources[key], folder / f"source-{folder_name(student)}")
            write_feedback(workspace, pool, class_marks, row, folder / FEEDBACK / folder_name(student))
            advance(1)
    return sources, labels
