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
QUERIES_PER_CHUNK = {"cpu": 128, "cuda": 1024}


@dataclass(frozen=True)
class Heads:
    """One layer's inputs to attention. Query heads are grouped under the key head they share."""

    query: Float[Tensor, "key_head group token dim"]
    key: Float[Tensor, "key_head token dim"]
    value: Float[Tensor, "key_head token dim"]
    scaling: float
    window: int | None
    softcap: float | None
    sinks: Float[Tensor, "key_head group"] | None
    """A score for attending to nothing, as gpt-oss has for each head."""

    def weights(
        self, products: Float[Tensor, "token key_head group key"], visible: Bool[Tensor, "..."]
    ) -> Tensor:
        """Computes attention weights from float32 query-key products, which are overwritten."""
        scores = products.mul_(self.scaling)
        if self.softcap:
            scores = scores.div_(self.softcap).tanh_() * self.softcap
        scores.masked_fill_(~visible, -torch.inf)
        if self.sinks is None:
            return scores.softmax(-1)
        sinks = self.sinks.float().expand(scores.shape[:-1])[..., None]
        return torch.cat([scores, sinks], -1).softmax(-1)[..., :-1]


def float32_product(left: Tensor, right: Tensor) -> Tensor:
    """Multiplies batches of matrices, and does not round the result to 16 bits.

    Some families, such as Qwen2, have keys so large that rounded scores lose their differences.
    """
    # `out_dtype` exists on CUDA alone, where it saves a float32 copy of the cache.
    if left.is_cuda and left.dtype != torch.float32 and not torch.is_grad_enabled():
        product = torch.bmm(left.flatten(0, -3), right.flatten(0, -3), out_dtype=torch.float32)
        return product.unflatten(0, left.shape[:-2])
    return (left.float() @ right.float()).float()


Attend = Callable[[Heads], Float[Tensor, "token key_head group dim"]]
_current: ContextVar[Attend] = ContextVar("attention")


@contextmanager
def attending(attend: Attend) -> Iterator[None]:
    """Makes `attend` the attention function of the packed passes that run in this block."""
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
    s_aux: Tensor | None = None,
    **_: Any,
) -> tuple[Tensor, None]:
    """transformers hands a registered function no mask, so all passes are one unpadded row."""
    grouped = query[0].unflatten(0, (key.shape[1], -1))
    scaling = scaling or query.shape[-1] ** -0.5
    sinks = None if s_aux is None else s_aux.view(grouped.shape[:2])
    heads = Heads(grouped, key[0], value[0], scaling, sliding_window, softcap, sinks)
    return _current.get()(heads).flatten(1, 2)[None], None


AttentionInterface.register(NAME, _dispatch)


class TreeAttention:
    """Each node attends to its ancestors. Cost follows the texts' lengths, not the tree's size."""

    def __init__(self, tree: Tree, device: torch.device) -> None:
        self.ends = torch.from_numpy(tree.ends).to(device)
        self.positions = torch.from_numpy(tree.positions).to(device)
        self.chunks = []
        size, step = len(tree.ends), QUERIES_PER_CHUNK[device.type]
        for start in range(0, size, step):
            stop = min(start + step, size)
            # In depth-first order, a chunk's earlier ancestors are those of its first node.
            keys = torch.from_numpy(np.flatnonzero(tree.ends[:stop] > start)).to(device)
            self.chunks.append((start, stop, keys))

    def __call__(self, heads: Heads) -> Tensor:
        key_heads, group, size, _ = heads.query.shape
        output = heads.query.new_empty(size, key_heads, group, heads.value.shape[-1])
        for start, stop, nodes in self.chunks:
            visible = self._visible(start, stop, nodes, heads.window).to(output.device)
            query, nodes = heads.query[:, :, start:stop], nodes.to(output.device)
            key, value = heads.key.index_select(1, nodes), heads.value.index_select(1, nodes)
            plain = not heads.softcap and heads.sinks is None
            mix = _fused_attention if plain else _spelled_out_attention
            output[start:stop] = mix(heads, query, key, value, visible).permute(2, 0, 1, 3)
        return output

    def _visible(self, start: int, stop: int, keys: Tensor, window: int | None) -> Tensor:
        queries = torch.arange(start, stop, device=keys.device)[:, None]
        visible = (keys <= queries) & (queries < self.ends[keys])
        if window:
            visible &= self.positions[queries] - self.positions[keys] < window
        return visible


def _fused_attention(
    heads: Heads, query: Tensor, key: Tensor, value: Tensor, visible: Tensor
) -> Float[Tensor, "key_head group token dim"]:
    key, value = (part[:, None].expand(-1, query.shape[1], -1, -1) for part in (key, value))
    return scaled_dot_product_attention(query, key, value, visible, scale=heads.scaling)


def _spelled_out_attention(
    heads: Heads, query: Tensor, key: Tensor, value: Tensor, visible: Tensor
) -> Float[Tensor, "key_head group token dim"]:
    """For a soft cap or sinks, which the fused kernel lacks."""
    group_and_token = query.shape[1:3]
    products = float32_product(query.flatten(1, 2), key.mT).unflatten(1, group_and_token)
    weights = heads.weights(products.permute(2, 0, 1, 3), visible[:, None, None])
    by_key_head = weights.permute(1, 2, 0, 3).flatten(1, 2).to(value.dtype)
    return (by_key_head @ value).unflatten(1, group_and_token)
