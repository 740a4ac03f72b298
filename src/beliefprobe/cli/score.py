"""Scores each row of a file with an exported detector."""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
from tqdm import tqdm

from beliefprobe.config.dataset import DatasetSettings
from beliefprobe.core.atomic import writing
from beliefprobe.core.csv import write_csv
from beliefprobe.core.errors import InputError
from beliefprobe.data.files import read_file
from beliefprobe.data.records import Record
from beliefprobe.data.sources import read_records
from beliefprobe.detection.row_format import RowFormat
from beliefprobe.detector import Detector

ADDED = ("p_correct", "flag")
Pair = tuple[Record, Record | None]
"""A row of the file, and the row to score for it: itself, or what a preset makes of it, if any."""


def score_file(detector: Detector, file: Path, out: Path, sheet: str | None, encoding: str) -> None:
    """Writes the file's rows to `out`, with their scores and flags."""
    kind = out.suffix.lower()
    if kind not in (".csv", ".parquet") or out.is_dir() or (out.exists() and out.samefile(file)):
        raise InputError(
            f"--out {out}: name a .csv or .parquet file other than the one that is read."
        )
    pairs = _read(detector.row_format, file, sheet, encoding)
    table = _as_table(pairs)
    if taken := [name for name in ADDED if name in table]:
        raise InputError(f"{file} has a column '{taken[0]}' already. Rename it.")
    if kind == ".parquet" and table.columns.has_duplicates:
        name = table.columns[table.columns.duplicated()][0]
        raise InputError(f"{file} has two columns named '{name}'. Only a .csv can hold both.")
    out.parent.mkdir(parents=True, exist_ok=True)
    if detector.caveat:
        print(f"Warning: {detector.caveat}", file=sys.stderr)
    scorable = {place: record for place, (_, record) in enumerate(pairs) if record}
    scoring = detector.score_records(list(scorable.values()))
    scores = np.full(len(table), np.nan)
    scores[list(scorable)] = list(tqdm(scoring, total=len(scorable), leave=False, disable=None))
    flags = detector.flag(scores)
    _write(out, table.assign(p_correct=scores, flag=flags))
    print(f"{out}: {flags.sum()} of {len(flags)} rows are flagged. {detector.card['promise']}")


def _read(row_format: RowFormat, file: Path, sheet: str | None, encoding: str) -> list[Pair]:
    records = read_file(file, [*row_format.aliases, *row_format.aliases.values()], sheet, encoding)
    if not records:
        raise InputError(f"{file} has no rows.")
    as_they_are: list[Pair] = [(record, record) for record in records]
    if not (row_format.lacking(records[0]) and row_format.template["preset"]):
        return as_they_are
    known = {key: row_format.template[key] for key in ("preset", "answers")}
    derived: dict[str, list[Record | None]] = defaultdict(list)
    try:
        upstream = DatasetSettings(path=file, sheet=sheet, encoding=encoding, **known)
        for _, row in read_records(upstream, {}, seed=0):
            derived[row.origin].append(row)
    except InputError:
        # It is not the preset's own file either, and the missing column is the better message.
        return as_they_are
    return [(record, row) for record in records for row in derived.get(record.origin) or [None]]


def _as_table(pairs: list[Pair]) -> pd.DataFrame:
    """Every cell of the file as text, and then those that a preset derived."""
    rows = []
    for record, scored in pairs:
        cells = record.written()
        if scored and scored is not record:
            derived = dict(
                cell for cell in scored.cells.items() if cell not in record.cells.items()
            )
            cells += Record(record.origin, derived).written()
        rows.append(_numbered(cells))
    columns = list(dict.fromkeys(column for row in rows for column in row))
    texts = [[row.get(column, "") for column in columns] for row in rows]
    return pd.DataFrame(texts, columns=[name for name, _ in columns])


def _numbered(cells: Iterable[tuple[str, str]]) -> dict[tuple[str, int], str]:
    """Tells apart cells of one name by how many came before."""
    seen: Counter[str] = Counter()
    numbered = {}
    for name, cell in cells:
        numbered[name, seen[name]] = cell
        seen[name] += 1
    return numbered


def _write(out: Path, table: pd.DataFrame) -> None:
    if out.suffix.lower() == ".csv":
        write_csv(out, table)
    else:
        with writing(out) as draft:
            table.to_parquet(draft, index=False)
