"""Keys and values of the rows being decoded, and one-token attention over them."""

from dataclasses import dataclass
from itertools import count

import numpy as np
import torch
from jaxtyping import Float
from torch import Tensor

from beliefprobe.lm.attention import Attend, Heads, TreeAttention, float32_product
from beliefprobe.lm.tree import Ints, Tree

COLUMNS_CLEARED_AT_ONCE = 16


def cache_dtype(device: torch.device, dtype: torch.dtype) -> torch.dtype:
    """Returns the dtype in which keys and values are stored.

    A CPU cannot multiply 16-bit keys into float32 scores, and would widen them in each step.
    """
    return dtype if device.type == "cuda" else torch.float32


@dataclass
class _Stored:
    """One layer's keys, or its values."""

    shared: Float[Tensor, "key_head prefix dim"]
    tails: Float[Tensor, "slot key_head column dim"]
    """What each row has after the shared prefix."""


class Cache:
    """A slot for each row. The prefix that all rows share is held, and attended to, once."""

    def __init__(self, slots: int, prefix: int, longest: int, device: torch.device) -> None:
        self.slots, self.prefix, self.columns, self.device = slots, prefix, longest - prefix, device
        self.layers: list[tuple[_Stored, _Stored]] = []
        """Keys and values, in the order in which a pass calls attention."""
        self.cleared = 0

    def prefill(self, tree: Tree, first_slot: int) -> Attend:
        """Returns attention over `tree` that also stores its rows, from `first_slot` on."""
        tails = [path[self.prefix :] for path in tree.paths]
        lengths = [len(tail) for tail in tails]
        self._clear_to(max(lengths))
        slots = self._tensor(np.repeat(np.arange(len(tails)) + first_slot, lengths))
        nodes = np.concatenate(tails)
        columns, sources = self._tensor(tree.positions[nodes] - self.prefix), self._tensor(nodes)
        over_tree, calls = TreeAttention(tree, self.device), count()

        def attend(heads: Heads) -> Tensor:
            if (layer := next(calls)) == len(self.layers):
                self.layers.append((self._allocate(heads.key), self._allocate(heads.value)))
            slot, column, node = (index.to(heads.key.device) for index in (slots, columns, sources))
            for stored, new in zip(self.layers[layer], (heads.key, heads.value), strict=True):
                stored.tails[slot, :, column] = new.transpose(0, 1)[node].to(stored.tails.dtype)
            return over_tree(heads)

        return attend

    def step(self, positions: Ints) -> Attend:
        """Returns attention for one new token in each of the first `len(positions)` slots."""
        rows, used = len(positions), int(positions.max()) - self.prefix + 1
        self._clear_to(used)
        slots, columns = self._tensor(np.arange(rows)), self._tensor(positions - self.prefix)
        ages = columns[:, None, None, None] - self._tensor(np.arange(-self.prefix, used))
        masks: dict[tuple[int | None, torch.device], Tensor] = {}
        layers = iter(self.layers)

        def attend(heads: Heads) -> Tensor:
            (keys, values), device = next(layers), heads.key.device
            slot, column = slots.to(device), columns.to(device)
            for stored, new in ((keys, heads.key), (values, heads.value)):
                stored.tails[slot, :, column] = new.transpose(0, 1).to(stored.tails.dtype)
            if (heads.window, device) not in masks:
                in_window = ages < heads.window if heads.window else True
                masks[heads.window, device] = ((ages >= 0) & in_window).to(device)
            query = heads.query.permute(2, 0, 1, 3).to(keys.tails.dtype)
            on_tails = float32_product(query, keys.tails[:rows, :, :used].mT)
            products = torch.cat([_by_key_head(query, keys.shared.mT), on_tails], -1)
            weights = heads.weights(products, masks[heads.window, device]).to(values.tails.dtype)
            on_prefix, on_tails = weights.split([self.prefix, used], -1)
            mixed = float32_product(on_tails, values.tails[:rows, :, :used])
            return mixed.add_(_by_key_head(on_prefix, values.shared)).to(heads.query.dtype)

        return attend

    def move(self, sources: list[int], targets: list[int], longest: int) -> None:
        """Fills the gaps that finished rows leave, so that the slots in use stay contiguous."""
        used = longest - self.prefix
        source, target = self._tensor(np.array([sources, targets]))
        for tails in self._all_tails():
            filled, device = tails[:, :, :used], tails.device
            filled.index_copy_(0, target.to(device), filled.index_select(0, source.to(device)))

    def _all_tails(self) -> list[Tensor]:
        return [stored.tails for layer in self.layers for stored in layer]

    def _allocate(self, first: Float[Tensor, "key_head token dim"]) -> _Stored:
        dtype = cache_dtype(first.device, first.dtype)
        tails = first.new_empty(self.slots, len(first), self.columns, first.shape[-1], dtype=dtype)
        tails[:, :, : self.cleared] = 0
        return _Stored(first[:, : self.prefix].to(dtype, copy=True), tails)

    def _clear_to(self, columns: int) -> None:
        # Masking does not hide a NaN in fresh memory; clearing late leaves unused pages untouched.
        if columns > self.cleared:
            columns += COLUMNS_CLEARED_AT_ONCE
            for tails in self._all_tails():
                tails[:, :, self.cleared : columns] = 0
            self.cleared = columns

    def _tensor(self, indices: Ints) -> Tensor:
        return torch.from_numpy(indices).to(self.device)


def _by_key_head(
    rows: Float[Tensor, "row key_head group inner"], shared: Float[Tensor, "key_head inner outer"]
) -> Float[Tensor, "row key_head group outer"]:
    """Multiplies all rows with what they share, in one product for each key head."""
    batch, key_heads, group, _ = rows.shape
    product = float32_product(rows.transpose(0, 1).flatten(1, 2), shared)
    return product.view(key_heads, batch, group, shared.shape[-1]).transpose(0, 1)
