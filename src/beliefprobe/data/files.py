"""Records from a local file, by its extension."""

import gzip
import json
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pyarrow
import pyarrow.parquet
from python_calamine import CalamineError

from beliefprobe.core.errors import InputError
from beliefprobe.data.grids import read_delimited, read_workbook
from beliefprobe.data.records import MAX_DEPTH, Pairs, Record, TooDeep, column_key
from beliefprobe.data.unpacking import check_gzip, check_parquet

DELIMITED = (".csv", ".tsv")
JSON = (".json", ".jsonl", ".ndjson")
WHITESPACE = re.compile(r"\s*")
JSON_STRUCTURE = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[\[\]{},]')
UNREADABLE = (
    OSError,
    EOFError,
    zlib.error,
    zipfile.BadZipFile,
    CalamineError,
    pyarrow.ArrowException,
)


def read_file(
    path: Path, columns: Iterable[str], sheet: str | None = None, encoding: str = "utf-8-sig"
) -> list[Record]:
    """Reads the records of a CSV, TSV, JSON, JSON Lines, Parquet or Excel file.

    `columns` are those that will be asked for; they show where in the file the table is.
    """
    wanted = {column_key(name) for column in columns for name in (column, column.split(".")[0])}
    kind = Path(path.name.lower().removesuffix(".gz")).suffix
    if not path.is_file():
        raise InputError(f"there is no file {path.absolute()}. Check `path`.")
    try:
        if kind in DELIMITED:
            return read_delimited(_text(path, encoding, newline=""), path, wanted)
        if kind in JSON:
            return list(_read_json(_text(path, encoding), str(path), wanted))
        if kind == ".xlsx":
            return read_workbook(path, sheet, wanted)
        if kind == ".parquet":
            return _read_parquet(path)
    except UNREADABLE as error:
        raise InputError(f"{path} cannot be read as a {kind} file: {error}") from error
    raise InputError(
        f"{path} is of no known kind. Its name must end in one of "
        f"{', '.join([*DELIMITED, *JSON])} (each also with .gz), .parquet or .xlsx."
    )


def _text(path: Path, encoding: str, newline: str | None = None) -> str:
    if is_packed := path.suffix.lower() == ".gz":
        check_gzip(path)
    opener = gzip.open if is_packed else open
    try:
        with opener(path, "rt", encoding=encoding, newline=newline) as file:
            text: str = file.read()
    except LookupError as error:
        raise InputError(f"the `encoding` '{encoding}' is unknown. Try cp1252.") from error
    except UnicodeError as error:
        place = str(path)
        if isinstance(error, UnicodeDecodeError):
            line = error.object[: error.start].decode(encoding, "ignore").count("\n") + 1
            place += f", line {line},"
        raise InputError(
            f"{place} is not {encoding.removesuffix('-sig')} text ({error}). Save it as UTF-8, "
            "or set `encoding`, such as cp1252 or utf-16."
        ) from error
    return text


def _read_parquet(path: Path) -> list[Record]:
    check_parquet(path)
    table = pyarrow.parquet.ParquetFile(path).read()
    names = table.column_names
    columns = [_cells(path, *named) for named in zip(names, table.columns, strict=True)]
    return [
        Record.of(f"{path}, row {number}", list(zip(names, row, strict=True)))
        for number, row in enumerate(zip(*columns, strict=True), 1)
    ]


def _cells(path: Path, name: str, column: Any) -> list[Any]:
    cells = []
    for number, cell in enumerate(column, 1):
        try:
            cells.append(cell.as_py(maps_as_pydicts="lossy"))
        except (ValueError, OverflowError, RecursionError) as error:
            raise InputError(
                f"{path}, row {number}: '{name}' cannot be read ({error}). Mend or remove the row."
            ) from error
    return cells


class _WithRepeats(dict[str, Any]):
    """A JSON object that gives one key several different values."""

    pairs: Pairs


def _json_object(pairs: Pairs) -> dict[str, Any]:
    merged = dict(pairs)
    if len(merged) == len(pairs) or all(merged[key] == value for key, value in pairs):
        return merged
    repeating = _WithRepeats(merged)
    repeating.pairs = pairs
    return repeating


def _read_json(text: str, where: str, wanted: set[str]) -> Iterator[Record]:
    values = list(_json_values(text, where))
    inside = _unwrap(values[0][1], wanted) if len(values) == 1 else None
    for place, value in values if inside is None else inside:
        if not isinstance(value, dict):
            raise InputError(f'{where}, {place}: a record must be an object, as in {{"q": "..."}}.')
        yield Record.of(f"{where}, {place}", _pairs(value))


def _json_values(text: str, where: str) -> Iterator[tuple[str, Any]]:
    """Each top-level value with its line: one in a JSON file, many in JSON Lines."""
    decoder = json.JSONDecoder(object_pairs_hook=_json_object)
    line, counted, end = 1, 0, 0
    while (gap := WHITESPACE.match(text, end)) and (start := gap.end()) < len(text):
        line, counted = line + text.count("\n", counted, start), start
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise InputError(
                f"{where}, line {error.lineno}, column {error.colno}: this is not valid JSON "
                f"({error.msg}). Mend or remove the record that starts on line {line}."
            ) from error
        except RecursionError as error:
            raise InputError(f"{where}, {_too_deep_place(text, start)}: {TooDeep()}") from error
        except ValueError as error:
            raise InputError(
                f"{where}, line {line}: a number has too many digits. Put it in quotation marks."
            ) from error
        yield f"line {line}", value


def _too_deep_place(text: str, start: int) -> str:
    """Finds where the value at `start` gets too deep, which the JSON parser does not say."""
    depth, record, at = 0, 1, start
    for token in JSON_STRUCTURE.finditer(text, start):
        at, sign = token.start(), text[token.start()]
        depth += (sign in "[{") - (sign in "]}")
        record += sign == "," and depth == 1
        if depth > MAX_DEPTH:
            break
    line = text.count("\n", 0, at) + 1
    return f"record {record} (line {line})" if text[start] == "[" else f"line {line}"


def _unwrap(document: Any, wanted: set[str]) -> list[tuple[str, Any]] | None:
    """The records inside a file's only value; None if that value is itself the record."""
    if isinstance(document, list):
        return [(f"record {number}", item) for number, item in enumerate(document, 1)]
    if not isinstance(document, dict):
        return None
    if wanted & set(map(column_key, document)):
        return _unwrap(_by_row(document), wanted)
    if all(isinstance(item, dict) for item in document.values()):
        return [(f"record '{key}'", item) for key, item in _pairs(document)]
    tables = [item for item in document.values() if _is_table(item)]
    return _unwrap(tables[0], wanted) if len(tables) == 1 else None


def _pairs(document: dict[str, Any]) -> Pairs:
    return document.pairs if isinstance(document, _WithRepeats) else list(document.items())


def _is_table(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _by_row(document: dict[str, Any]) -> list[dict[str, Any]] | None:
    """The rows of `DataFrame.to_json()`, which writes {column: {row number: cell}}."""
    columns = document.values()
    if not all(isinstance(cells, dict) and all(map(str.isdigit, cells)) for cells in columns):
        return None
    numbers = dict.fromkeys(number for cells in columns for number in cells)
    return [{name: cells.get(number) for name, cells in document.items()} for number in numbers]
