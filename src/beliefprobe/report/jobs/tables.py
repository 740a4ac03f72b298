"""Joins every model's and data set's piece of each table."""

from collections.abc import Iterable

import pandas as pd

from beliefprobe.core.csv import write_csv
from beliefprobe.engine.job import Job
from beliefprobe.engine.spec import Artifact
from beliefprobe.engine.tables import OWNER_COLUMNS
from beliefprobe.report.jobs.specs import Piece, TablesSpec


def run(job: Job, spec: TablesSpec) -> None:
    for name, columns in spec.columns.items():
        pieces = [_read_piece(piece, name) for piece in spec.pieces[name]]
        table = _stacked(pieces).reindex(columns=[*OWNER_COLUMNS, *columns])
        job.save(name, table)
        write_csv(job.folder / f"{name}.csv", table)


def read_tables(artifacts: Iterable[Artifact]) -> dict[str, pd.DataFrame]:
    """Reads all tables that these stages saved, and stacks those with the same name."""
    pieces: dict[str, list[pd.DataFrame]] = {}
    for artifact in artifacts:
        for file in sorted(artifact.folder.glob("[!.]*.parquet")):
            pieces.setdefault(file.stem, []).append(pd.read_parquet(file))
    return {name: _stacked(frames) for name, frames in pieces.items()}


def _read_piece(piece: Piece, table: str) -> pd.DataFrame:
    owners = {column: name for column in OWNER_COLUMNS if (name := getattr(piece, column))}
    return pd.read_parquet(piece.artifact / f"{table}.parquet").assign(**owners)


def _stacked(pieces: list[pd.DataFrame]) -> pd.DataFrame:
    """An empty piece is left out, as its columns would change the types of the others'."""
    filled = [piece for piece in pieces if len(piece)] or pieces[:1]
    return pd.concat(filled or [pd.DataFrame(columns=OWNER_COLUMNS)], ignore_index=True)
