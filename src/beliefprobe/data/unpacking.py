"""Refuses a small file that would unpack to a huge table, before that table is built."""

import gzip
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from string import ascii_uppercase
from typing import IO, Any
from xml.parsers import expat

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.parquet import ParquetFile

from beliefprobe.core.errors import InputError

MEGABYTE = 2**20
# Prose packs about 4 to 1, and rows that all repeat one long passage about 100 to 1.
MAX_UNPACKED_PER_BYTE = 300
MAX_UNPACKED = 8192 * MEGABYTE
MAX_CELLS_PER_BYTE = 50
# A record takes about as much memory as this many cells.
CELLS_PER_ROW = 10
# What a file of any size may hold. Parquet and workbooks store a repeated text only once.
FREE_STREAM, FREE_REPEATS, FREE_CELLS = 32 * MEGABYTE, 256 * MEGABYTE, 1_000_000
CELL_ENDS = (b",", b"\t", b";", b"|")
ROW_MARKS = (b"\n", b"\r", b"{")
CELL_NAME = re.compile(r"([A-Z]{1,9})(\d{1,12})")
DELTA_ROWS_AT_ONCE = 8


class Allowance:
    """How much a file may unpack to, given its size."""

    def __init__(self, path: Path, free_bytes: int = FREE_STREAM) -> None:
        self.path, size = path, path.stat().st_size
        self.max_bytes = min(max(free_bytes, MAX_UNPACKED_PER_BYTE * size), MAX_UNPACKED)
        self.max_cells = max(FREE_CELLS, MAX_CELLS_PER_BYTE * size)
        self.bytes = self.cells = 0

    def spend(self, size: int = 0, cells: int = 0, rows: int = 0) -> None:
        """Counts unpacked bytes, cells and rows, and refuses the file once they are too many."""
        self.bytes += size
        self.cells += cells + CELLS_PER_ROW * rows
        if self.bytes > self.max_bytes:
            raise self._refusal(f"{self.max_bytes // MEGABYTE:,} MB")
        if self.cells > self.max_cells:
            raise self._refusal(
                f"{self.max_cells:,} cells, counting {CELLS_PER_ROW} more for a row"
            )

    def _refusal(self, limit: str) -> InputError:
        return InputError(
            f"{self.path} unpacks to more than {limit}, which is the limit for a file of its size. "
            "Remove what is no part of the table, or save it as plain CSV or JSON Lines."
        )


def check_gzip(path: Path) -> None:
    """Refuses a gzip file that unpacks to too much, reading it in bounded memory."""
    allowance = Allowance(path)
    with gzip.open(path) as stream:
        while chunk := stream.read(MEGABYTE):
            cells, rows = sum(map(chunk.count, CELL_ENDS)), max(map(chunk.count, ROW_MARKS))
            allowance.spend(len(chunk), cells, rows)


def check_parquet(path: Path) -> None:
    """Refuses a Parquet file that unpacks to too much, with repeated texts spelt out."""
    allowance = Allowance(path, FREE_REPEATS)
    with ParquetFile(path) as file:
        metadata = file.metadata
    leaves = [metadata.schema.column(index) for index in range(metadata.num_columns)]
    groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
    chunks = [group.column(index) for group in groups for index in range(len(leaves))]
    allowance.spend(sum(chunk.total_uncompressed_size for chunk in chunks))
    allowance.spend(cells=sum(chunk.num_values for chunk in chunks), rows=metadata.num_rows)
    # The sizes in the footer count a repeated text once, so texts are measured apart.
    repeats = Allowance(path, FREE_REPEATS)
    for number, group in enumerate(groups):
        for index, leaf in enumerate(leaves):
            chunk = group.column(index)
            if leaf.physical_type == "FIXED_LEN_BYTE_ARRAY":
                repeats.spend(leaf.length * chunk.num_values)
            elif leaf.physical_type == "BYTE_ARRAY":
                for size in _text_sizes(path, metadata, number, index):
                    repeats.spend(size)


def _text_sizes(path: Path, metadata: Any, group: int, column: int) -> Iterator[int]:
    chunk = metadata.row_group(group).column(column)
    encodings = set(chunk.encodings)
    if "DELTA_BYTE_ARRAY" in encodings:
        with ParquetFile(path, metadata=metadata) as file:
            batches = file.reader.iter_batches(DELTA_ROWS_AT_ONCE, [group], [column])
            yield from (batch.nbytes for batch in batches)
    elif chunk.has_dictionary_page and "DELTA_LENGTH_BYTE_ARRAY" not in encodings:
        with ParquetFile(path, metadata=metadata, read_dictionary=[column]) as file:
            texts = file.reader.read_row_group(group, [column]).column(0)
        yield from map(_spelt_out_size, texts.chunks)
    else:
        yield chunk.total_uncompressed_size


def _spelt_out_size(array: Any) -> int:
    if isinstance(array, pa.DictionaryArray):
        return pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0
    if isinstance(array, pa.StructArray):
        return sum(map(_spelt_out_size, array.flatten()))
    return _spelt_out_size(array.values) if hasattr(array, "values") else array.nbytes


def check_workbook(path: Path) -> None:
    """Refuses a workbook that unpacks to too much, or whose sheets span too many cells."""
    allowance, meter = Allowance(path), _WorkbookMeter()
    with zipfile.ZipFile(path) as archive:
        allowance.spend(sum(member.file_size for member in archive.infolist()))
        for member in archive.infolist():
            with archive.open(member) as stream:
                height, width = meter.measure(stream)
                allowance.spend(cells=height * width, rows=height)
                # Only a member that is read to its end is checked against its stated size.
                while stream.read(MEGABYTE):
                    pass
    Allowance(path, FREE_REPEATS).spend(meter.shared_text())


class _WorkbookMeter:
    """Measures a workbook's XML. Its reader allocates every cell up to the farthest filled one."""

    def __init__(self) -> None:
        self.shared_lengths: list[int] = []
        self.shared_uses: Counter[str] = Counter()
        self.kind = ""
        """Whether the text being read is that of a shared string, its number, or neither."""

    def measure(self, stream: IO[bytes]) -> tuple[int, int]:
        """Reads one member, and gives its rows and columns if it is a sheet."""
        self.height = self.width = self.row = self.column = 0
        self.kind = ""
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler, parser.CharacterDataHandler = self._start, self._text
        # Members such as images are no XML.
        with suppress(expat.ExpatError):
            parser.ParseFile(stream)
        return self.height, self.width

    def shared_text(self) -> int:
        lengths = enumerate(self.shared_lengths)
        return sum(length * self.shared_uses[str(number)] for number, length in lengths)

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        name = tag.rpartition(":")[2]
        if name == "c":
            self.column += 1
            if place := CELL_NAME.fullmatch(attributes.get("r", "").upper()):
                self.row, self.column = int(place[2]), _column_number(place[1])
            self.kind = "number" if attributes.get("t") == "s" else ""
        elif name in ("v", "is"):
            self.height, self.width = max(self.height, self.row), max(self.width, self.column)
        elif name == "row":
            number = attributes.get("r", "")
            self.row, self.column = int(number[:12]) if number.isdecimal() else self.row + 1, 0
        elif name == "si":
            self.kind = "string"
            self.shared_lengths.append(0)

    def _text(self, text: str) -> None:
        if self.kind == "string":
            self.shared_lengths[-1] += len(text)
        elif self.kind == "number":
            self.shared_uses[text.strip()] += 1


def _column_number(letters: str) -> int:
    number = 0
    for letter in letters:
        number = number * len(ascii_uppercase) + ascii_uppercase.index(letter) + 1
    return number
