"""Which rows must stay together, and which fold they fall in."""

import hashlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

FOLDS = 5
LEAVE_ONE_OUT_UP_TO = 10


def link_groups(prompts: Sequence[str], groups: Sequence[str | None]) -> list[str]:
    """One id for all rows that are joined by an equal prompt or an equal `group`.

    The id is the least of the user's group names among them, or else a hash of the prompt, so it
    depends neither on the order of rows nor on the data set that they came from.
    """
    parents: dict[tuple[bool, str], tuple[bool, str]] = {}

    def root(node: tuple[bool, str]) -> tuple[bool, str]:
        while (parent := parents.setdefault(node, node)) != node:
            parents[node] = parents.setdefault(parent, parent)
            node = parents[node]
        return node

    # A node is (is a prompt, name), so that users' names sort first.
    nodes = [(True, _digest(" ".join(prompt.casefold().split())).hex()) for prompt in prompts]
    for node, group in zip(nodes, groups, strict=True):
        if isinstance(group, str):
            least, other = sorted((root(node), root((False, group))))
            parents[other] = least
    return [root(node)[1] for node in nodes]


def assign_folds(groups: Sequence[str], seed: int) -> NDArray[np.int64]:
    """A seeded function of the group's id alone; with few groups, each is a fold of its own."""
    names = sorted(set(groups))
    if len(names) <= LEAVE_ONE_OUT_UP_TO:
        fold_of = {name: fold for fold, name in enumerate(names)}
    else:
        fold_of = {name: int.from_bytes(_digest(f"{seed}:{name}")) % FOLDS for name in names}
    return np.array([fold_of[group] for group in groups], dtype=np.int64)


def fold_count(groups: int) -> int:
    return groups if groups <= LEAVE_ONE_OUT_UP_TO else FOLDS


def _digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=8).digest()
