"""The last token's state at every layer."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import nnsight
import numpy as np
import torch

from beliefprobe.lm.capture import Text, capture
from beliefprobe.lm.tree import pack
from benchmarks import inputs
from benchmarks.case import Case, require
from benchmarks.models import DTYPE, GPT2, SCALE, Sides, load

TOLERANCE = 1e-4 if DTYPE == "float32" else 0.1


def _case(texts: list[str], source: str) -> Case:
    sides = load(GPT2, to_decode=False)
    tokens, layers = sides.tokenizer(texts).input_ids, list(range(len(sides.lm.blocks)))

    def ours() -> np.ndarray:
        wanted = [Text(each, np.array([(len(each) - 1, len(each))])) for each in tokens]
        found = dict(capture(sides.lm, wanted, layers))
        return np.stack([found[row][0] for row in range(len(tokens))])

    peers = {
        f"{name}, sorted, batch {size}": partial(_sorted, sides, tokens, size, states)
        for name, states, sizes in [("transformers", _plain, (8, 32)), ("nnsight", _traced, (16,))]
        for size in (SCALE * each for each in sizes)
    }
    nodes = sum(len(tree.symbols) for tree in pack(list(map(np.array, tokens)), 2**62))
    size = f"{sides.name}, {len(texts)} {source} texts"
    return Case(size, ours, peers, _agreement, lambda _: sides.matmul_seconds(nodes))


@torch.inference_mode()
def _sorted(sides: Sides, tokens: list[list[int]], size: int, states: Callable) -> np.ndarray:
    order, found = np.argsort([len(each) for each in tokens]), []
    for rows in np.split(order, range(size, len(order), size)):
        batch = sides.tokenizer.pad({"input_ids": [tokens[r] for r in rows]}, return_tensors="pt")
        batch = batch.to(sides.model.device)
        last = (range(len(rows)), batch.attention_mask.sum(1) - 1)
        by_layer = [layer[last] for layer in states(sides.model.base_model, batch)]
        found.append(torch.stack(by_layer, 1).float().cpu().numpy())
    return np.concatenate(found)[order.argsort()]


def _plain(decoder: Any, batch: Any) -> list[torch.Tensor]:
    return decoder(**batch, output_hidden_states=True, use_cache=False).hidden_states[1:]


_envoys: dict[int, Any] = {}


def _traced(decoder: Any, batch: Any) -> list[torch.Tensor]:
    if id(decoder) not in _envoys:
        _envoys[id(decoder)] = nnsight.NNsight(decoder)
    envoy, states = _envoys[id(decoder)], []
    blocks = envoy.h if hasattr(decoder, "h") else envoy.layers
    with envoy.trace(**batch, use_cache=False):
        for block in blocks:
            states.append(block.output)
    return states


def _agreement(ours: np.ndarray, peer: np.ndarray) -> str:
    # transformers' last layer has been through the final norm.
    error = (np.linalg.norm(ours - peer, axis=-1) / np.linalg.norm(peer, axis=-1))[:, :-1].max()
    return require(error < TOLERANCE, f"relative error {error:.0e}")


def shared() -> Iterator[Case]:
    for questions in (10, 100):
        source, texts = inputs.answered_questions(SCALE * questions)
        yield _case(texts, source)


def plain() -> Iterator[Case]:
    yield _case(inputs.unrelated_texts(SCALE * 24, longest=120), "short unrelated")
    yield _case(inputs.unrelated_texts(SCALE * 32, longest=900), "long unrelated")


CASES = {"extract_shared": shared, "extract_plain": plain}
