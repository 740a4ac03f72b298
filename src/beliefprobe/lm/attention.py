"""The attention function that packed models call, and its form for a prefix tree."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from jaxtyping import Bool, Float
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

from beliefprobe.lm.tree import Tree

NAME = "beliefprobe"
QUERIES_A_CHUNK = {"cpu": 128, "cuda": 1024}


@dataclass(frozen=True)
class Heads:
    """One layer's inputs to attention. Query heads are grouped under the key head they share."""

    layer: int
    query: Float[Tensor, "key_head group token dim"]
    key: Float[Tensor, "key_head token dim"]
    value: Float[Tensor, "key_head token dim"]
    scaling: float
    window: int | None
    softcap: float | None

    def weights(self, products: Tensor, visible: Bool[Tensor, "..."]) -> Tensor:
        """Attention weights from query-key products, which are overwritten."""
        scores = products.mul_(self.scaling)
        if self.softcap:
            scores.div_(self.softcap).tanh_().mul_(self.softcap)
        scores.masked_fill_(~visible, -torch.inf)
        return scores.softmax(-1, dtype=torch.float32).to(self.query.dtype)


Attend = Callable[[Heads], Float[Tensor, "token key_head group dim"]]
_current: ContextVar[Attend] = ContextVar("attention")


@contextmanager
def attending(attend: Attend) -> Iterator[None]:
    token = _current.set(attend)
    try:
        yield
    finally:
        _current.reset(token)


def _dispatch(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: None,
    scaling: float | None = None,
    sliding_window: int | None = None,
    softcap: float | None = None,
    **_: Any,
) -> tuple[Tensor, None]:
    """transformers hands a registered function no mask, so all passes are one unpadded row."""
    grouped = query[0].unflatten(0, (key.shape[1], -1))
    scaling = scaling or query.shape[-1] ** -0.5
    layer: Any = module.layer_idx
    heads = Heads(layer, grouped, key[0], value[0], scaling, sliding_window, softcap)
    return _current.get()(heads).flatten(1, 2)[None], None


AttentionInterface.register(NAME, _dispatch)


class TreeAttention:
    """Each node attends to its ancestors. Cost follows the texts' lengths, not the tree's size."""

    def __init__(self, tree: Tree, device: torch.device) -> None:
        self.ends = torch.from_numpy(tree.ends).to(device)
        self.positions = torch.from_numpy(tree.positions).to(device)
        self.chunks = []
        size, step = len(tree.ends), QUERIES_A_CHUNK[device.type]
        for start in range(0, size, step):
            stop = min(start + step, size)
            # In depth-first order, a chunk's earlier ancestors are those of its first node.
            keys = torch.from_numpy(np.flatnonzero(tree.ends[:stop] > start)).to(device)
            self.chunks.append((start, stop, keys))

    def __call__(self, heads: Heads) -> Tensor:
        key_heads, group, size, dim = heads.query.shape
        output = heads.query.new_empty(size, key_heads, group, dim)
        for start, stop, nodes in self.chunks:
            visible = self._visible(start, stop, nodes, heads.window).to(output.device)
            query, nodes = heads.query[:, :, start:stop], nodes.to(output.device)
            key, value = (
                part.index_select(1, nodes)[:, None].expand(-1, group, -1, -1)
                for part in (heads.key, heads.value)
            )
            if heads.softcap:
                mixed = heads.weights(query @ key.mT, visible) @ value
            else:
                mixed = scaled_dot_product_attention(
                    query, key, value, visible, scale=heads.scaling
                )
            output[start:stop] = mixed.permute(2, 0, 1, 3)
        return output

    def _visible(self, start: int, stop: int, keys: Tensor, window: int | None) -> Tensor:
        queries = torch.arange(start, stop, device=keys.device)[:, None]
        visible = (keys <= queries) & (queries < self.ends[keys])
        if window:
            visible &= self.positions[queries] - self.positions[keys] < window
        return visible
