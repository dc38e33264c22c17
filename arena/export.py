"""Tables for other programs: CSV that is safe in a spreadsheet, and JSON lines."""

import csv
import io
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from arena.errors import ArenaError
from arena.plan import Plan
from arena.rating import Tally

Row = dict[str, Any]


def standings_rows(plan: Plan, results: Sequence[Sequence[Tally]]) -> list[Row]:
    schedule = plan.schedule()
    tie_breaks = [name.lower().replace(" ", "_") for name in schedule.tie_breaks]
    return [
        {
            "place": standing.place,
            "name": plan.entrants[standing.entrant].name,
            "version": plan.entrants[standing.entrant].version,
            "points": standing.points,
            **dict(zip(tie_breaks, standing.tie_breaks, strict=True)),
            "wins": standing.wins,
            "draws": standing.draws,
            "losses": standing.losses,
        }
        for standing in schedule.standings(results)
    ]


def csv_text(rows: Iterable[Row]) -> str:
    write_csv(rows, text := io.StringIO())
    return text.getvalue()


def write_csv(rows: Iterable[Row], file: TextIO) -> None:
    writer = csv.writer(file)
    for number, row in enumerate(rows):
        if number == 0:
            writer.writerow(map(_cell, row))
        writer.writerow(map(_cell, row.values()))


def write_rows(rows: Iterable[Row], path: Path) -> None:
    """CSV or JSON lines, by the file's ending."""
    kind = path.suffix.lower()
    if kind not in (".csv", ".jsonl"):
        raise ArenaError(f"{path} must end in .csv or .jsonl, to say which format you want.")
    # Excel reads UTF-8 only after a byte order mark.
    with (
        replacing(path) as draft,
        draft.open("w", encoding="utf-8-sig" if kind == ".csv" else "utf-8", newline="") as file,
    ):
        if kind == ".csv":
            write_csv(rows, file)
        else:
            file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A file to write, which takes the place of `path` only once it is whole."""
    if not path.parent.is_dir():
        raise ArenaError(f"There is no folder {path.parent} to write {path.name} in. Make it first.")
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _cell(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    return (
        f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value
    )
