"""Reads a table as a spreadsheet or a course system saves one, and edits it without touching other bytes."""

import codecs
import csv
import io
import re
import warnings
import zipfile
from collections.abc import Callable, Mapping
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from arena.errors import ArenaError
from arena.support.files import read_small
from arena.support.text import encoding_of, excerpt, unicode_encoding

MOST_LINES = LONGEST_LINE = 20_000
_LARGEST_WORKBOOK = 20 << 20  # bytes, once it is unpacked
_MOST_COLUMNS = 500  # Only this many columns are read from a workbook.
_MOST_TITLE_ROWS = 20
_COMMENT = re.compile(r"(?!#N/?[AV]$)#+\s*[^\d\s#]")  # not #N/A, a lone # (a heading) or #12 (a number)


class SheetRow(NamedTuple):
    """One row of a sheet. It has several lines if a quoted cell has a line break."""

    first_line: int  # counted from 1
    last_line: int
    cells: list[str]

    def cell(self, column: int | None) -> str:
        """Return the text in a column, which is empty if there is no such column."""
        return self.cells[column] if column is not None and column < len(self.cells) else ""


class Sheet(NamedTuple):
    """A table of text, and the bytes that it was read from."""

    source: str  # the file's name, for messages
    data: bytes
    guessed_encoding: str | None  # None for UTF-8 and UTF-16, which need no guess
    delimiter: str
    heading: list[str]  # empty for a bare list, with one cell on each line
    rows: list[SheetRow]

    def with_cells(self, column: int, texts: Mapping[int, str]) -> bytes:
        """Return the sheet's bytes with new ASCII text in a column. `texts` is keyed by index in `rows`."""
        return self._edited(
            {
                place: lambda raw, text=text: self._with_cell(raw, column, text)
                for place, text in texts.items()
            }
        )

    def without(self, place: int) -> bytes:
        """Return the sheet's bytes without the row that has this index in `rows`."""
        return self._edited({place: lambda _: ""})

    def _edited(self, edits: Mapping[int, Callable[..., str]]) -> bytes:
        # Latin-1 keeps each byte as it is, so the result does not depend on a guessed encoding.
        marks = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
        codec = marks.get(self.data[:2], "latin-1")
        lines = io.StringIO(self.data.decode(codec, "replace"), newline="").readlines()
        for place in sorted(edits, reverse=True):
            span = slice(self.rows[place].first_line - 1, self.rows[place].last_line)
            lines[span] = [edits[place]("".join(lines[span]))]
        return "".join(lines).encode(codec)

    def _with_cell(self, raw: str, column: int, text: str) -> str:
        body = raw.rstrip("\r\n\x1a")
        delimiter = re.escape(self.delimiter)
        cells = re.findall(rf'((?: *"(?:[^"]|"")*")?[^{delimiter}]*){delimiter}', body + self.delimiter)
        cells += [""] * (column + 1 - len(cells))
        is_quoted = cells[column].startswith('"') or self.delimiter in text
        cells[column] = f'"{text}"' if is_quoted else text
        return self.delimiter.join(cells) + raw[len(body) :]


def sheet_bytes(path: Path) -> bytes:
    """Return a CSV file's bytes, or an Excel workbook's one sheet as CSV in UTF-8."""
    data = read_small(path)
    if path.suffix.lower() != ".xlsx" or not data.startswith(b"PK"):
        return data
    try:
        return _workbook_as_csv(path, data)
    except ArenaError:
        raise
    except Exception as error:  # a damaged workbook can make its reader fail in any way
        raise ArenaError(f"{path} cannot be read ({excerpt(str(error))}). Save the sheet as CSV.") from None


def _workbook_as_csv(path: Path, data: bytes) -> bytes:
    import openpyxl  # It is slow to import, and is seldom needed.

    if sum(file.file_size for file in zipfile.ZipFile(io.BytesIO(data)).infolist()) > _LARGEST_WORKBOOK:
        raise ArenaError(f"{path} unpacks to over {_LARGEST_WORKBOOK >> 20} MiB. Save the sheet as CSV.")
    tables = {}
    with warnings.catch_warnings(action="ignore"):  # about styles, which do not matter here
        for page in openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets:
            rows = islice(page.iter_rows(max_col=_MOST_COLUMNS, values_only=True), MOST_LINES + 1)
            table = [_trimmed(row) for row in rows]
            if any(table) and page.sheet_state == "visible":
                tables[page.title] = table
    if len(tables) > 1:
        raise ArenaError(
            f"{path} has several sheets: {excerpt(', '.join(tables))}. Save the right one as CSV."
        )
    table = next(iter(tables.values()), [])  # Empty rows stay, so that messages give Excel's row numbers.
    while table and not table[-1]:
        table.pop()
    width = max(map(len, table), default=0)
    csv.writer(text := io.StringIO()).writerows(row + [None] * (width - len(row)) for row in table)
    return text.getvalue().encode("utf-8-sig")


def _trimmed(row: tuple[object, ...]) -> list[object]:
    """Return a workbook's row without the empty cells at its end."""
    return list(row[: max((place + 1 for place, cell in enumerate(row) if cell is not None), default=0)])


def parse_sheet(source: str, data: bytes, is_heading: Callable[[list[str]], bool]) -> Sheet | None:
    """Parse CSV with any usual delimiter. Return None if it has several columns but no heading row.

    Any rows above the heading are a title, and are skipped.
    """
    encoding = encoding_of(data)
    guessed = None if unicode_encoding(data) else encoding
    if "\0" in (text := data.decode(encoding, "replace")) or (guessed and b"\0" in data):
        raise ArenaError(f"{source} is not a text file. Save the sheet as CSV.")
    lines = text.splitlines()
    if len(lines) > MOST_LINES or max(map(len, lines), default=0) > LONGEST_LINE:
        raise ArenaError(
            f"{source} is over the limit of {MOST_LINES:,} lines, each of {LONGEST_LINE:,} characters. "
            "Split it, or leave out the columns that are not needed."
        )
    text = re.sub(r'\A"?sep=.\"?', "", text, flags=re.IGNORECASE).removesuffix("\x1a")
    readings = {delimiter: _rows(source, text, delimiter) for delimiter in ",;\t|"}
    headed = [
        Sheet(source, data, guessed, delimiter, rows[place].cells, rows[place + 1 :])
        for delimiter, rows in readings.items()
        if (place := _heading_place(rows, is_heading)) is not None
    ]
    if headed:
        # Take the delimiter that gives the most columns, and on a tie the one that splits the fewest names.
        return max(headed, key=lambda one: (len(one.heading), -sum(len(row.cells) for row in one.rows)))
    is_list = all(len(row.cells) == 1 for rows in readings.values() for row in rows)
    return Sheet(source, data, guessed, ",", [], readings[","]) if is_list else None


def _rows(source: str, text: str, delimiter: str) -> list[SheetRow]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    rows: list[SheetRow] = []
    try:
        for cells in reader:
            first_line = rows[-1].last_line + 1 if rows else 1
            rows.append(SheetRow(first_line, reader.line_num, [cell.strip() for cell in cells]))
    except csv.Error as error:
        raise ArenaError(f"{source}, line {reader.line_num}: {error}. Save the sheet as CSV again.") from None
    return [row for row in rows if any(row.cells) and not _COMMENT.match(row.cells[0])]


def _heading_place(rows: list[SheetRow], is_heading: Callable[[list[str]], bool]) -> int | None:
    """Return the index of the heading row, or None.

    Of the rows that could be one, it has the most cells, as a title above it may read "Students" too.
    """
    candidates = [place for place, row in enumerate(rows[:_MOST_TITLE_ROWS]) if is_heading(row.cells)]
    return max(candidates, key=lambda place: sum(map(bool, rows[place].cells)), default=None)
