"""Which rows must stay together, and which fold they fall in."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from beliefprobe.data.overlap import NO_CONTEXT, Input, Overlap, find_overlaps, read_inputs

if TYPE_CHECKING:
    import pandas as pd

FOLDS = 5
LEAVE_ONE_OUT_UP_TO = 10
# Shares of a data set's distinct inputs. Above the first, fewer than three folds could be left.
MAX_GROUP_SHARE = 0.4
# More common text is an instruction or a placeholder, unless it is its rows' very subject.
MAX_INCIDENTAL_SHARE = 0.1
# Where overlaps chain most of a set together, the chain is cut into groups of this size.
MAX_CHAIN_SHARE = 0.05
# In a small set, a share says little.
FEW_INPUTS = 10


class Linked(NamedTuple):
    """Each row's group, after rows that share text have been joined."""

    groups: list[str]
    overlapping: list[bool]
    """Whether the row shares text with another group, where a chain of overlaps was cut."""


def link_groups(
    prompts: Sequence[str], groups: Sequence[str | None], contexts: Sequence[str] | None = None
) -> list[str]:
    """Gives the groups of `link_rows`; by default no row has a context."""
    contexts = [NO_CONTEXT] * len(prompts) if contexts is None else contexts
    return link_rows(prompts, groups, contexts).groups


def link_rows(
    prompts: Sequence[str], groups: Sequence[str | None], contexts: Sequence[str]
) -> Linked:
    """Gives one id to all rows that are joined by their `group` or by the text that they share.

    The id is the least of the user's group names among them, or else a hash of a prompt, so it
    does not depend on the order of rows, and data sets that share a question give it one fold.
    """
    inputs = read_inputs(prompts, contexts)
    components, overlapping = _link(inputs, [groups], [""] * len(inputs), within_sets=True)
    hashes = [_digest(" ".join(prompt.casefold().split())).hex() for prompt in prompts]
    # A prompt that several groups have, such as an instruction, can name none of them.
    uses = Counter(name for name, _ in set(zip(hashes, components, strict=True)))
    names = [
        name if uses[name] == 1 else row.whole.digest.hex()
        for name, row in zip(hashes, inputs, strict=True)
    ]
    ranked = [
        (False, group) if isinstance(group, str) else (True, name)
        for group, name in zip(groups, names, strict=True)
    ]
    return Linked(_least_names(components, ranked), overlapping)


def link_across_sets(examples: "pd.DataFrame", sets: Sequence[str]) -> list[str]:
    """Joins the groups of several data sets' examples wherever they share text between sets.

    Whether a text is too common to link rows is judged within each set, as it was for its groups.
    """
    inputs = read_inputs(examples.prompt.tolist(), examples.context.tolist())
    groups, given = examples.group.tolist(), examples.given_group.tolist()
    components, _ = _link(inputs, [groups, given], sets, within_sets=False)
    named = set(given)
    return _least_names(components, [(group not in named, group) for group in groups])


def assign_folds(groups: Sequence[str], seed: int) -> NDArray[np.int64]:
    """Gives each row a fold, from the seed and its group's id alone.

    With few groups, each is a fold of its own.
    """
    names = sorted(set(groups))
    if len(names) <= LEAVE_ONE_OUT_UP_TO:
        fold_of = {name: fold for fold, name in enumerate(names)}
    else:
        fold_of = {name: int.from_bytes(_digest(f"{seed}:{name}")) % FOLDS for name in names}
    return np.array([fold_of[group] for group in groups], dtype=np.int64)


def fold_count(groups: int) -> int:
    """Returns the number of folds that `assign_folds` spreads this many groups over."""
    return groups if groups <= LEAVE_ONE_OUT_UP_TO else FOLDS


class _Forest:
    """Union-find that knows the size of each component."""

    def __init__(self, nodes: int, links: Iterable[Iterable[int]]) -> None:
        self.parents, self.sizes = list(range(nodes)), [1] * nodes
        for members in links:
            self.join(members)

    def root(self, node: int) -> int:
        while (parent := self.parents[node]) != node:
            self.parents[node] = self.parents[parent]
            node = self.parents[node]
        return node

    def size(self, members: Iterable[int]) -> int:
        return sum(self.sizes[root] for root in set(map(self.root, members)))

    def join(self, members: Iterable[int]) -> None:
        roots = set(map(self.root, members))
        largest, size = max(roots, key=self.sizes.__getitem__), self.size(roots)
        for root in roots:
            self.parents[root] = largest
        self.sizes[largest] = size


def _link(
    inputs: Sequence[Input],
    namings: Sequence[Sequence[str | None]],
    sets: Sequence[str],
    within_sets: bool,
) -> tuple[list[int], list[bool]]:
    """Each row's component, and whether a link of its was cut. Equal inputs or names never are."""
    keys = [(row.whole.digest, name) for row, name in zip(inputs, sets, strict=True)]
    # Sorted, so that no choice below depends on the order of rows.
    distinct = dict(sorted(dict(zip(keys, inputs, strict=True)).items()))
    node_of = {key: node for node, key in enumerate(distinct)}
    certain: defaultdict[str | bytes, set[int]] = defaultdict(set)
    for key, *names in zip(keys, *namings, strict=True):
        for name in (key[0], *names):
            if isinstance(name, str | bytes):
                certain[name].add(node_of[key])
    set_of = [name for _, name in distinct]
    totals = Counter(set_of)
    links = [
        members
        for overlap in find_overlaps(list(distinct.values()))
        if len(members := _holders_to_link(overlap, set_of, totals)) > 1
        and (within_sets or len({set_of[node] for node in members}) > 1)
    ]
    forest = _without_long_chains(len(distinct), list(certain.values()), links)
    cut = {node for members in links if len(set(map(forest.root, members))) > 1 for node in members}
    return [forest.root(node_of[key]) for key in keys], [node_of[key] in cut for key in keys]


def _holders_to_link(overlap: Overlap, set_of: list[str], totals: Counter[str]) -> list[int]:
    share = MAX_GROUP_SHARE if overlap.is_subject else MAX_INCIDENTAL_SHARE
    counts = Counter(set_of[node] for node in overlap.holders)
    rare = {name for name, count in counts.items() if count <= _max_inputs(share, totals[name])}
    return [node for node in overlap.holders if set_of[node] in rare]


def _without_long_chains(nodes: int, certain: list[set[int]], links: list[list[int]]) -> _Forest:
    """Makes every link, but for those that would chain too much of the set into one group."""
    fused, forest = _Forest(nodes, [*certain, *links]), _Forest(nodes, certain)
    largest = _max_inputs(MAX_GROUP_SHARE, nodes)
    for members in links:
        room = min(largest, max(_max_inputs(MAX_CHAIN_SHARE, nodes), 2 * len(members)))
        if fused.size(members) <= largest or forest.size(members) <= room:
            forest.join(members)
    return forest


def _max_inputs(share: float, inputs: int) -> float:
    return max(share * inputs, min(FEW_INPUTS, inputs / 2), 1)


def _least_names(components: Sequence[int], ranked: Sequence[tuple[bool, str]]) -> list[str]:
    least: dict[int, tuple[bool, str]] = {}
    for component, name in zip(components, ranked, strict=True):
        least[component] = min(name, least.get(component, name))
    return [least[component][1] for component in components]


def _digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=8).digest()
