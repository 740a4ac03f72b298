"""Zarr activations: an array for each position, shaped (layer, example, hidden), in float32.

A chunk is one layer of one block of rows, so shards never share a chunk and a probe reads one
layer. Shards fill a draft; the store gets links to its chunks once all are there, and its group
metadata last, so that a half-written folder never opens as a store.
"""

from collections.abc import Iterable, Sequence
from itertools import product
from math import prod
from pathlib import Path

import numpy as np
import zarr
from jaxtyping import Float

from beliefprobe.core.atomic import flush_to_disk, link, read_json, write_json, writing
from beliefprobe.core.blocks import block_count, block_rows
from beliefprobe.core.errors import InputError

FORMAT_VERSION = 1
NAME, DRAFT = "activations.zarr", "draft"


class StoreWriter:
    """Writes blocks of states into a draft store.

    Any number of processes may each have one, for different blocks.
    """

    def __init__(
        self, path: Path, positions: Sequence[str], layers: Sequence[int], rows: int, width: int
    ) -> None:
        self.path, self.positions, self.block_rows = path, positions, block_rows(rows)
        self.layers = list(layers)
        # Every shard writes the same metadata, atomically, so none needs to go first.
        template = zarr.create_array(
            {},
            shape=(len(layers), rows, width),
            chunks=(1, self.block_rows, width),
            dtype="float32",
            fill_value=np.nan,
            compressors=None,
            dimension_names=("layer", "example", "hidden"),
            attributes={"layers": self.layers},
        )
        self.chunk_bytes = _chunk_bytes(template)
        for position in positions:
            write_json(path / position / "zarr.json", template.metadata.to_dict())
        write_json(path / "contents.json", {"positions": list(positions), "layers": self.layers})

    def has(self, block: int) -> bool:
        """Says whether a block has been written whole."""
        chunks = _chunks(self.positions, len(self.layers), block)
        return _receipt(self.path, block).exists() and all(
            _has_size(self.path / chunk, self.chunk_bytes) for chunk in chunks
        )

    def write(self, block: int, states: Float[np.ndarray, "position layer row hidden"]) -> None:
        """Writes a block, and marks it as done once it is on disk."""
        start = block * self.block_rows
        for position, values in zip(self.positions, states, strict=True):
            array = zarr.open_array(self.path / position, mode="r+")
            whole = array.with_config({"write_empty_chunks": True})
            whole[:, start : start + self.block_rows] = values
        for chunk in _chunks(self.positions, len(self.layers), block):
            flush_to_disk(self.path / chunk)
        with writing(_receipt(self.path, block)) as receipt:
            receipt.touch()


def seal(draft: Path, path: Path) -> None:
    """Makes a store at `path` from a draft, and refuses a draft that lacks a block."""
    about = read_json(draft / "contents.json")
    positions = about["positions"]
    array = zarr.open_array(draft / positions[0], mode="r")
    layers, rows, _ = array.shape
    files = [Path(position, "zarr.json") for position in positions]
    for block in range(block_count(rows)):
        chunks = _chunks(positions, layers, block)
        if not _receipt(draft, block).exists():
            raise FileNotFoundError(f"Block {block} of {draft} is missing. Run the study again.")
        _check_chunks(array, [draft / chunk for chunk in chunks])
        files += chunks
    for file in files:
        link(draft / file, path / file)
    zarr.open_group(path, mode="a", attributes={"format_version": FORMAT_VERSION, **about})


def _receipt(draft: Path, block: int) -> Path:
    return draft / "blocks" / str(block)


def _chunks(positions: Sequence[str], layers: int, block: int) -> list[Path]:
    return [_chunk(position, index, block) for position in positions for index in range(layers)]


def _chunk(position: str, index: int, block: int) -> Path:
    return Path(position, "c", str(index), str(block), "0")


def _chunk_bytes(array: zarr.Array) -> int:
    return prod(array.chunks) * array.dtype.itemsize


def _has_size(path: Path, size: int) -> bool:
    return path.is_file() and path.stat().st_size == size


def _check_chunks(array: zarr.Array, chunks: Iterable[Path]) -> None:
    """Zarr would read a missing chunk as NaN, which means that a text has no such position."""
    size = _chunk_bytes(array)
    for chunk in chunks:
        if not _has_size(chunk, size):
            raise InputError(f"{chunk} is missing or cut short. Run the study again to restore it.")


class Store:
    """A finished activation store, opened for reading."""

    def __init__(self, path: Path) -> None:
        about = read_json(path / "zarr.json")["attributes"]
        self.path = path
        self.layers: list[int] = about["layers"]
        self.positions: list[str] = about["positions"]

    def array(self, position: str) -> zarr.Array:
        """Opens a position's array, after checking that none of its chunks is missing."""
        return self._open(position, range(len(self.layers)))

    def read(self, position: str, layer: int) -> Float[np.ndarray, "example hidden"]:
        """Reads one layer's states at a position.

        A row is NaN where its text has no such position.
        """
        index = self.layers.index(layer)
        return np.asarray(self._open(position, [index])[index])

    def _open(self, position: str, indices: Iterable[int]) -> zarr.Array:
        array = zarr.open_array(self.path / position, mode="r")
        places = product(indices, range(array.cdata_shape[1]))
        _check_chunks(array, (self.path / _chunk(position, *place) for place in places))
        return array
