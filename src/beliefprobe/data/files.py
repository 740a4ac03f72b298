"""Records from a local file, by its extension."""

import gzip
import json
import re
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pyarrow
import pyarrow.parquet
from python_calamine import CalamineError

from beliefprobe.data.grids import read_delimited, read_workbook
from beliefprobe.data.records import Record, plain
from beliefprobe.errors import InputError

DELIMITED = (".csv", ".tsv")
JSON = (".json", ".jsonl", ".ndjson")
WHITESPACE = re.compile(r"\s*")


def read_file(
    path: Path, columns: Iterable[str], sheet: str | None = None, encoding: str = "utf-8-sig"
) -> list[Record]:
    """`columns` are those that will be asked for; they show where in the file the table is."""
    wanted = {plain(name) for column in columns for name in (column, column.split(".")[0])}
    kind = Path(path.name.lower().removesuffix(".gz")).suffix
    if not path.is_file():
        raise InputError(f"there is no file {path.absolute()}. Check `path`.")
    try:
        if kind in DELIMITED:
            return read_delimited(_text(path, encoding), str(path), wanted)
        if kind in JSON:
            return list(_read_json(_text(path, encoding), str(path), wanted))
        if kind == ".xlsx":
            return read_workbook(path, sheet, wanted)
        if kind == ".parquet":
            return _read_parquet(path)
    except (OSError, EOFError, zlib.error, CalamineError, pyarrow.ArrowException) as error:
        raise InputError(f"{path} cannot be read as a {kind} file: {error}") from error
    raise InputError(
        f"{path} is of no known kind. Its name must end in one of "
        f"{', '.join([*DELIMITED, *JSON])} (each also with .gz), .parquet or .xlsx."
    )


def _text(path: Path, encoding: str) -> str:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding=encoding) as file:
            text: str = file.read()
    except LookupError as error:
        raise InputError(f"the `encoding` '{encoding}' is unknown. Try cp1252.") from error
    except UnicodeError as error:
        raise InputError(
            f"{path} is not {encoding.removesuffix('-sig')} text ({error}). Save it as UTF-8, "
            "or set `encoding`, such as cp1252 or utf-16."
        ) from error
    return text


def _read_parquet(path: Path) -> list[Record]:
    rows = pyarrow.parquet.ParquetFile(path).read().to_pylist(maps_as_pydicts="lossy")
    return [Record(f"{path}, row {number}", row) for number, row in enumerate(rows, 1)]


def _read_json(text: str, where: str, wanted: set[str]) -> Iterator[Record]:
    values = list(_json_values(text, where))
    inside = _unwrap(values[0][1], wanted) if len(values) == 1 else None
    for place, value in values if inside is None else inside:
        if not isinstance(value, dict):
            raise InputError(f'{where}, {place}: a record must be an object, as in {{"q": "..."}}.')
        yield Record(f"{where}, {place}", value)


def _json_values(text: str, where: str) -> Iterator[tuple[str, Any]]:
    """Each top-level value with its line: one in a JSON file, many in JSON Lines."""
    decoder = json.JSONDecoder()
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
        yield f"line {line}", value


def _unwrap(document: Any, wanted: set[str]) -> list[tuple[str, Any]] | None:
    """The records inside a file's only value; None if that value is itself the record."""
    if isinstance(document, list):
        return [(f"record {number}", item) for number, item in enumerate(document, 1)]
    if not isinstance(document, dict):
        return None
    if wanted & set(map(plain, document)):
        return _unwrap(_by_row(document), wanted)
    if all(isinstance(item, dict) for item in document.values()):
        return [(f"record '{key}'", item) for key, item in document.items()]
    tables = [item for item in document.values() if _is_table(item)]
    return _unwrap(tables[0], wanted) if len(tables) == 1 else None


def _is_table(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _by_row(document: dict[str, Any]) -> list[dict[str, Any]] | None:
    """The rows of `DataFrame.to_json()`, which writes {column: {row number: cell}}."""
    columns = document.values()
    if not all(isinstance(cells, dict) and all(map(str.isdigit, cells)) for cells in columns):
        return None
    numbers = dict.fromkeys(number for cells in columns for number in cells)
    return [{name: cells.get(number) for name, cells in document.items()} for number in numbers]
