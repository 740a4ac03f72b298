"""Keys and values of the rows being decoded, and one-token attention over them."""

from dataclasses import dataclass

import numpy as np
import torch
from jaxtyping import Float
from torch import Tensor

from beliefprobe.lm.attention import Attend, Heads, TreeAttention
from beliefprobe.lm.tree import Ints, Tree

COLUMNS_CLEARED_AT_ONCE = 16


@dataclass
class _Layer:
    shared: Float[Tensor, "2 key_head prefix dim"]
    own: Float[Tensor, "2 slot key_head column dim"]


class Cache:
    """A slot for each row. The prefix that all rows share is held, and attended to, once."""

    def __init__(self, slots: int, prefix: int, longest: int, device: torch.device) -> None:
        self.slots, self.prefix, self.columns, self.device = slots, prefix, longest - prefix, device
        self.layers: dict[int, _Layer] = {}
        self.cleared = 0

    def prefill(self, tree: Tree, first_slot: int) -> Attend:
        """Attention over `tree` that also stores its rows, in the slots from `first_slot` on."""
        tails = [path[self.prefix :] for path in tree.paths]
        lengths = [len(tail) for tail in tails]
        self._clear_to(max(lengths))
        slots = self._tensor(np.repeat(np.arange(len(tails)) + first_slot, lengths))
        nodes = np.concatenate(tails)
        columns, sources = self._tensor(tree.positions[nodes] - self.prefix), self._tensor(nodes)
        over_tree = TreeAttention(tree, self.device)

        def attend(heads: Heads) -> Tensor:
            both = torch.stack([heads.key, heads.value])
            if heads.layer not in self.layers:
                self.layers[heads.layer] = self._allocate(both)
            slot, column, node = (index.to(both.device) for index in (slots, columns, sources))
            self.layers[heads.layer].own[:, slot, :, column] = both.permute(2, 0, 1, 3)[node]
            return over_tree(heads)

        return attend

    def step(self, positions: Ints) -> Attend:
        """Attention for one new token in each of the first `len(positions)` slots."""
        rows, used = len(positions), int(positions.max()) - self.prefix + 1
        self._clear_to(used)
        slots, columns = self._tensor(np.arange(rows)), self._tensor(positions - self.prefix)
        ages = columns[:, None, None, None] - self._tensor(np.arange(-self.prefix, used))
        masks: dict[tuple[int | None, torch.device], Tensor] = {}

        def attend(heads: Heads) -> Tensor:
            layer, device = self.layers[heads.layer], heads.key.device
            slot, column = slots.to(device), columns.to(device)
            layer.own[0, slot, :, column] = heads.key.transpose(0, 1)
            layer.own[1, slot, :, column] = heads.value.transpose(0, 1)
            if (heads.window, device) not in masks:
                in_window = ages < heads.window if heads.window else True
                masks[heads.window, device] = ((ages >= 0) & in_window).to(device)
            keys, values = layer.own[:, :rows, :, :used]
            query = heads.query.permute(2, 0, 1, 3)
            on_prefix = torch.einsum("rhgd,hpd->rhgp", query, layer.shared[0])
            products = torch.cat([on_prefix, query @ keys.mT], -1)
            weights = heads.weights(products, masks[heads.window, device])
            on_prefix, on_own = weights.split([self.prefix, used], -1)
            return (on_own @ values).add_(
                torch.einsum("rhgp,hpd->rhgd", on_prefix, layer.shared[1])
            )

        return attend

    def move(self, sources: list[int], targets: list[int], longest: int) -> None:
        """Fills the gaps that finished rows leave, so that the slots in use stay contiguous."""
        used = longest - self.prefix
        source, target = self._tensor(np.array([sources, targets]))
        for layer in self.layers.values():
            own = layer.own[:, :, :, :used]
            own.index_copy_(1, target.to(own.device), own.index_select(1, source.to(own.device)))

    def _allocate(self, both: Tensor) -> _Layer:
        _, key_heads, _, dim = both.shape
        own = both.new_empty(2, self.slots, key_heads, self.columns, dim)
        own[:, :, :, : self.cleared] = 0
        return _Layer(both[:, :, : self.prefix].clone(), own)

    def _clear_to(self, columns: int) -> None:
        # Masking does not hide a NaN in fresh memory; clearing late leaves unused pages untouched.
        if columns > self.cleared:
            columns += COLUMNS_CLEARED_AT_ONCE
            for layer in self.layers.values():
                layer.own[:, :, :, self.cleared : columns] = 0
            self.cleared = columns

    def _tensor(self, indices: Ints) -> Tensor:
        return torch.from_numpy(indices).to(self.device)
