"""Makes the labels typed into `to_label.csv` count, and keeps them in `typed_labels.csv`."""

import sys
from dataclasses import replace
from pathlib import Path

import pyarrow.parquet as pq

from beliefprobe.config.study import BaseStudy
from beliefprobe.core.atomic import flush_to_disk
from beliefprobe.core.errors import InputError
from beliefprobe.data.label_sheet import KEPT_COLUMNS, Entry, read_sheet
from beliefprobe.data.labels import Labels
from beliefprobe.engine.keys import file_digest

KEPT = "typed_labels.csv"
SHEETS = ("*/*/to_label.csv", "*/*/to_label.tsv", "*/*/to_label.xlsx")


def typed_labels(study: BaseStudy, tables: dict[str, Path]) -> dict[str, dict[str, int]]:
    """Gives each data set's typed labels by key, and writes nothing. `tables` hold their rows."""
    entries = _merge(_read_kept(study), _read_sheets(study)[0])
    labelled = [entry for entry in entries.values() if entry.label is not None]
    return {name: _for_rows(name, table, labelled) for name, table in tables.items() if labelled}


def keep_typed_labels(study: BaseStudy) -> dict[Path, str]:
    """Copies what was typed to `typed_labels.csv`, and gives each safe sheet's SHA-256."""
    kept, (typed, digests) = _read_kept(study), _read_sheets(study)
    rows = [entry.cells for entry in _merge(kept, typed).values()]
    if rows != [entry.cells for entry in _merge(kept, []).values()]:
        # Imported here, as planning alone has no need of pandas.
        import pandas as pd

        from beliefprobe.core.csv import write_csv

        write_csv(study.results / KEPT, pd.DataFrame(rows, columns=KEPT_COLUMNS))
        flush_to_disk(study.results / KEPT)
    return digests


def _read_kept(study: BaseStudy) -> list[Entry]:
    path = study.results / KEPT
    return read_sheet(path) if path.is_file() else []


def _read_sheets(study: BaseStudy) -> tuple[list[Entry], dict[Path, str]]:
    entries, digests = [], {}
    for path in sorted(path for pattern in SHEETS for path in study.results.glob(pattern)):
        # Hashed first, so that a sheet that is saved meanwhile does not pass for safe.
        name, digest = path.parent.name, file_digest(path)
        members = (study.datasets[name].combine or [name]) if name in study.datasets else []
        try:
            found = read_sheet(path, [Labels(study.datasets[m]) for m in members])
        except InputError:
            if members:
                raise
            # Its words may be those of another config's data set, whose next run will read it.
            continue
        entries += [replace(entry, cells=entry.cells | {"dataset": name}) for entry in found]
        digests[path] = digest
    return entries, digests


def _merge(kept: list[Entry], typed: list[Entry]) -> dict[str, Entry]:
    merged: dict[str, Entry] = {}
    for entry in [*kept, *typed]:
        earlier = merged.setdefault(entry.key, entry)
        if {earlier.label, entry.label} == {0, 1}:
            raise _conflict(entry, earlier.origin)
        notes, added = earlier.cells["notes"], entry.cells["notes"]
        if added not in notes:
            notes = f"{notes}; {added}" if notes else added
        labelled = entry if earlier.label is None and entry.label is not None else earlier
        merged[entry.key] = replace(labelled, cells=labelled.cells | {"notes": notes})
    return merged


def _for_rows(dataset: str, table: Path, entries: list[Entry]) -> dict[str, int]:
    """Only these enter the data set's key, so that labels for one set rerun no other."""
    given: dict[str, dict[int | None, str]] = {}
    for row in pq.ParquetFile(table).read(["key", "label", "origin"]).to_pylist():
        given.setdefault(row["key"], {})[row["label"]] = row["origin"]
    labels, unmatched = {}, 0
    for entry in entries:
        origins = given.get(entry.key.partition(".")[0])
        if origins is None:
            unmatched += entry.cells["dataset"] == dataset
        elif None in origins and entry.label is not None:
            labels[entry.key] = entry.label
        elif entry.label not in origins:
            raise _conflict(entry, *origins.values())
    if unmatched:
        print(
            f"Data set '{dataset}': typed labels for rows that it no longer has, or whose text "
            f"has changed: {unmatched}. They do not count, and stay in {KEPT}.",
            file=sys.stderr,
        )
    return labels


def _conflict(entry: Entry, other: str) -> InputError:
    said, opposite = ("correct", "wrong") if entry.label else ("wrong", "correct")
    return InputError(
        f"{entry.origin} labels a row {said}, but {other} labels it {opposite}. "
        "Change or clear one of the two."
    )
