"""The table of tokenised texts, with one Parquet row group for each block of rows."""

from collections.abc import Iterable, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from beliefprobe.core.atomic import writing
from beliefprobe.core.blocks import block_rows
from beliefprobe.core.positions import Layout

FILE = "layouts.parquet"
INDICES = [field.name for field in fields(Layout) if field.name != "token_ids"]
SCHEMA = pa.schema(
    {
        "row": pa.int64(),
        "sample": pa.int32(),
        "token_ids": pa.list_(pa.int32()),
        **dict.fromkeys(INDICES, pa.int32()),
        "answer": pa.large_string(),
        "cut_off": pa.bool_(),
    }
)
Record = dict[str, Any]


def as_table(records: Sequence[Record]) -> pa.Table:
    """Converts records to a table with the fixed schema."""
    return pa.Table.from_pylist(records, SCHEMA)


def layout_of(record: Record) -> Layout:
    """Takes a record's tokens and their layout."""
    return Layout(**{name: record[name] for name in ["token_ids", *INDICES]})


def write_layouts(folder: Path, pieces: Iterable[pa.Table]) -> None:
    """Writes the pieces as one file, in blocks."""
    table = pa.concat_tables(pieces)
    with writing(folder / FILE) as draft:
        pq.write_table(table, draft, row_group_size=block_rows(len(table)))


class Layouts:
    """A file of tokenised texts, opened to be read block by block."""

    def __init__(self, folder: Path) -> None:
        self.file = pq.ParquetFile(folder / FILE)
        self.rows, self.blocks = self.file.metadata.num_rows, self.file.num_row_groups

    def block(self, number: int) -> list[Record]:
        """Reads one block's records."""
        return self.file.read_row_group(number).to_pylist()

    def rows_in(self, blocks: Iterable[int]) -> int:
        """Counts the rows in these blocks."""
        return sum(self.file.metadata.row_group(block).num_rows for block in blocks)
