"""Records from rows of cells: delimited text and spreadsheets.

The header is the first row that holds the most of the columns asked for. That settles the
separator, the sheet and any title above the table without guessing from the look of prose.
"""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from python_calamine import CalamineSheet, CalamineWorkbook, CellError

from beliefprobe.core.errors import InputError, suggest
from beliefprobe.data.records import Record, as_text, column_key
from beliefprobe.data.unpacking import Allowance, check_workbook

HEADER_WITHIN_ROWS = 50
SEPARATORS = ",\t;|"
LINE_BREAK = re.compile(r"\r\n?")

Row = Sequence[Any]

# The default of 128 kB is less than one long reasoning trace.
csv.field_size_limit(2**31 - 1)


def read_delimited(text: str, path: Path, wanted: set[str]) -> list[Record]:
    """Reads the records of delimited text, by the separator that shows most `wanted` columns."""
    lines = io.StringIO(text, newline="").readlines()

    def top(separator: str) -> list[Row]:
        rows: list[Row] = []
        with suppress(csv.Error):
            reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
            rows.extend(islice(reader, HEADER_WITHIN_ROWS))
        return rows

    headers = {separator: _find_header(top(separator), wanted) for separator in SEPARATORS}
    separator = max(headers, key=lambda separator: headers[separator][0])
    header_row = headers[separator][1]
    # A space after the separator is padding only if the header has it too.
    header = next(islice(csv.reader(lines, delimiter=separator), header_row, None), [])
    padded = len(header) > 1 and all(cell.startswith(" ") for cell in header[1:])

    def rows() -> Iterator[tuple[str, Row]]:
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=padded, strict=True)
        line = 1
        try:
            for number, row in enumerate(reader, 1):
                on_line = "" if line == number else f" (line {line})"
                yield f"{path}, row {number}{on_line}", row
                line = reader.line_num + 1
        except csv.Error as error:
            raise InputError(
                f"{path}, line {line}: a quotation mark is out of place ({error}). Put the whole "
                'cell in quotation marks, and write each one inside it twice ("").'
            ) from error

    return _records(islice(rows(), header_row, None), wanted, Allowance(path), _with_newlines)


def read_workbook(path: Path, sheet: str | None, wanted: set[str]) -> list[Record]:
    """Reads the records of `sheet`, or of the one sheet that has most `wanted` columns."""
    check_workbook(path)
    with CalamineWorkbook.from_path(path) as book:
        if sheet is not None and sheet not in book.sheet_names:
            raise InputError(f"{path} has no sheet '{sheet}'. {suggest(sheet, book.sheet_names)}")
        names = book.sheet_names if sheet is None else [sheet]
        grids = {
            name: _unmerged(book.get_sheet_by_name(name, load_merged_cells=True)) for name in names
        }
    headers = {name: _find_header(grid, wanted) for name, grid in grids.items()}
    best = max(names, key=lambda name: headers[name][0])
    (matches, _), header_row = headers[best]
    tied = [name for name, ((found, _), _) in headers.items() if found == matches]
    if matches and len(tied) > 1:
        raise InputError(
            f"{path} has these columns on several sheets ({', '.join(tied)}). "
            "Choose one with `sheet`."
        )
    where = f"{path}, sheet '{best}'" if len(names) > 1 or sheet else str(path)
    rows = ((f"{where}, row {number}", row) for number, row in enumerate(grids[best], 1))
    return _records(islice(rows, header_row, None), wanted, Allowance(path), lambda cell: cell)


def _with_newlines(cell: str) -> str:
    """The model reads the same line breaks, whichever system saved the file."""
    return LINE_BREAK.sub("\n", cell) if "\r" in cell else cell


def _unmerged(sheet: CalamineSheet) -> list[list[Any]]:
    """A cell merged down over several rows belongs to each of them."""
    grid: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or []:
        for row in grid[top + 1 : bottom + 1]:
            if left < len(row):
                row[left] = grid[top][left]
    return grid


def _find_header(rows: Sequence[Row], wanted: set[str]) -> tuple[tuple[int, int], int]:
    """The best row's score and index. With no match, the first of several cells is the best."""

    def score(row: Row) -> tuple[int, int]:
        names = {column_key(as_text(cell)) for cell in row} - {""}
        return len(names & wanted), min(len(names), 2)

    scores = [score(row) for row in rows[:HEADER_WITHIN_ROWS]] or [(0, 0)]
    return max(scores), scores.index(max(scores))


def _repeated(header: list[str], wanted: set[str]) -> list[str]:
    return [name for name in header if column_key(name) in wanted and header.count(name) > 1]


def _records(
    rows: Iterable[tuple[str, Row]],
    wanted: set[str],
    allowance: Allowance,
    tidy: Callable[[Any], Any],
) -> list[Record]:
    records = []
    header: list[str] = []
    for origin, row in rows:
        texts = [as_text(cell).strip() for cell in row]
        if not any(texts) or texts == header:
            continue
        if not header:
            header, written_header = texts, list(map(as_text, row))
            if twice := _repeated(header, wanted):
                raise InputError(f"{origin}: two columns are named '{twice[0]}'. Rename one.")
        elif any(texts[len(header) :]):
            raise InputError(
                f"{origin}: there are {len(row)} cells under a header of {len(header)}. "
                "Put quotation marks around a cell that contains the separator."
            )
        elif len(row) == 1 and len(header) > 1:
            raise InputError(
                f"{origin}: '{texts[0][:40]}' is one cell under a header of {len(header)}. Remove "
                "it if it is a note, or put quotation marks around a cell that has line breaks."
            )
        else:
            # Short rows are filled up, so a wide header can multiply a small file.
            allowance.spend(cells=len(header))
            cells = [*row[: len(header)], *[""] * (len(header) - len(row))]
            pairs = list(zip(header, map(tidy, cells), strict=True))
            for name, cell in pairs:
                if isinstance(cell, CellError) and column_key(name) in wanted:
                    raise InputError(f"{origin}: '{name}' holds the error {cell.value}. Mend it.")
            written = list(zip(written_header, cells, strict=True))
            records.append(Record.of(origin, pairs, None if written == pairs else written))
    return records
