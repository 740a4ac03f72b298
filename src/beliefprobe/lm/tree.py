"""Packs texts as prefix trees, so that each distinct prefix is computed once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]


@dataclass(frozen=True)
class Tree:
    """A prefix tree of texts, as flat arrays.

    Nodes in depth-first order: `a` is `b` or an ancestor of it when a <= b < ends[a].
    """

    symbols: Ints
    positions: Ints
    ends: Ints
    rows: list[int]
    """Which of the given texts the tree holds."""
    paths: list[Ints]
    """For each of `rows`, the node of each of its tokens."""


def shared_length(first: Ints, second: Ints) -> int:
    """Returns the length of two texts' common prefix."""
    length = min(len(first), len(second))
    differences = np.flatnonzero(first[:length] != second[:length])
    return int(differences[0]) if len(differences) else length


def sorted_rows(texts: Sequence[Ints]) -> list[int]:
    """Returns an order in which texts with a common prefix are neighbours."""
    return sorted(range(len(texts)), key=lambda row: texts[row].tobytes())


def pack(texts: Sequence[Ints], budget: int) -> Iterator[Tree]:
    """Yields trees of about `budget` nodes, not counting a prefix that each computes again."""
    members: list[tuple[int, int]] = []
    size, previous = 0, np.empty(0, np.int64)
    for row in sorted_rows(texts):
        shared = shared_length(previous, texts[row])
        new = len(texts[row]) - shared
        if members and size + new > budget:
            yield _build(texts, members)
            members, size = [], 0
        members.append((row, shared if members else 0))
        size, previous = size + new, texts[row]
    if members:
        yield _build(texts, members)


def _build(texts: Sequence[Ints], members: list[tuple[int, int]]) -> Tree:
    total = sum(len(texts[row]) - shared for row, shared in members)
    symbols, positions, ends = np.empty((3, total), np.int64)
    paths, path, size = [], np.empty(0, np.int64), 0
    for row, shared in members:
        fresh = np.arange(size, size + len(texts[row]) - shared)
        path, size = np.concatenate([path[:shared], fresh]), size + len(fresh)
        symbols[fresh] = texts[row][shared:]
        positions[fresh] = np.arange(shared, len(path))
        ends[path] = size
        paths.append(path)
    return Tree(symbols, positions, ends, [row for row, _ in members], paths)
