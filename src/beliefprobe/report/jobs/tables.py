"""Joins every model's and data set's piece of each table."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from beliefprobe.core.csv import write_csv
from beliefprobe.engine.job import Job

LEADING = ["model", "dataset", "subset", "position", "layer", "method"]
# The one table in which methods are only ever probes, and whose column says so.
RENAMED = {"probes": {"method": "probe"}}


def run(job: Job) -> None:
    sources = list(zip(job.settings["owners"], job.inputs["sources"], strict=True))
    for name in job.settings["tables"]:
        files = ((owner, folder / f"{name}.parquet") for owner, folder in sources)
        pieces = [pd.read_parquet(file).assign(**owner) for owner, file in files if file.exists()]
        table = _stacked(pieces)
        leading = [
            column for column in LEADING[: None if "method" in table else 2] if column in table
        ]
        table = table[[*leading, *table.columns.drop(leading)]].rename(
            columns=RENAMED.get(name, {})
        )
        job.save(name, table)
        write_csv(job.folder / f"{name}.csv", table)


def read_tables(folders: Iterable[Path]) -> dict[str, pd.DataFrame]:
    pieces: dict[str, list[pd.DataFrame]] = {}
    for folder in folders:
        for file in sorted(folder.glob("[!.]*.parquet")):
            pieces.setdefault(file.stem, []).append(pd.read_parquet(file))
    return {name: _stacked(each) for name, each in pieces.items()}


def _stacked(pieces: list[pd.DataFrame]) -> pd.DataFrame:
    filled = [piece for piece in pieces if len(piece)] or pieces[:1]
    return pd.concat(filled or [pd.DataFrame(columns=LEADING[:2])], ignore_index=True)
