"""Writes tables for other programs, as JSON lines or as CSV that is safe to open in a spreadsheet."""

import csv
import io
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TextIO

from arena.errors import ArenaError
from arena.support.files import replacing

Row = dict[str, Any]


def csv_text(rows: Iterable[Row]) -> str:
    write_csv(rows, text := io.StringIO())
    return text.getvalue()


def write_csv(rows: Iterable[Row], file: TextIO) -> None:
    """Write rows as CSV, with the first row's keys as the heading."""
    writer = csv.writer(file)
    for number, row in enumerate(rows):
        if number == 0:
            writer.writerow(map(_cell, row))
        writer.writerow(map(_cell, row.values()))


def write_rows(rows: Iterable[Row], path: Path, mode: int = 0o666) -> None:
    """Write rows as CSV or as JSON lines, according to the file's extension."""
    kind = path.suffix.lower()
    if kind not in (".csv", ".jsonl"):
        raise ArenaError(f"{path} must end in .csv or .jsonl, to say which format you want.")
    # Excel reads UTF-8 only after a byte order mark.
    with (
        replacing(path, mode) as staged,
        staged.open("w", encoding="utf-8-sig" if kind == ".csv" else "utf-8", newline="") as file,
    ):
        if kind == ".csv":
            write_csv(rows, file)
        else:
            file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def _cell(value: Any) -> Any:
    """Quote text that starts like a formula, so that a spreadsheet does not run it."""
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else value
