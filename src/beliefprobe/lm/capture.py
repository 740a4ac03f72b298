"""The one path from texts to residual-stream states."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import torch
from jaxtyping import Float, Int
from torch import Tensor
from torch.nn.functional import embedding_bag

from beliefprobe.core.errors import InputError
from beliefprobe.core.positions import POSITIONS, Layout
from beliefprobe.lm.hooks import visiting
from beliefprobe.lm.intervene import Editor, Intervention
from beliefprobe.lm.memory import within_memory
from beliefprobe.lm.model import LanguageModel
from beliefprobe.lm.passes import Pass, passes


@dataclass(frozen=True)
class Text:
    """A tokenised text, and the spans of it whose states are wanted."""

    tokens: Sequence[int]
    spans: Int[np.ndarray, "span 2"]
    """Start and stop of each run of tokens to average. An empty run gives NaN."""
    intervention: Intervention | None = None
    prompt_length: int = 0
    """Needed only to place an intervention."""

    @classmethod
    def at(cls, layout: Layout, positions: Sequence[str]) -> "Text":
        """Makes a text with a span for each position, cut after the last token that they read."""
        spans = np.array([POSITIONS[name](layout) for name in positions])
        return cls(layout.token_ids[: max(1, spans.max())], spans)


class _DeepEnough(Exception):
    """Ends a forward pass after the last layer wanted."""


def capture(
    lm: LanguageModel, texts: Sequence[Text], layers: Sequence[int]
) -> Iterator[tuple[int, Float[np.ndarray, "span layer hidden"]]]:
    """Yields each text's number and float32 states, in the order in which they are computed."""
    editor = Editor([text.intervention for text in texts])

    def work(rows: list[int]) -> Iterator[tuple[int, np.ndarray]]:
        symbols = [editor.symbols(row, texts[row].tokens, texts[row].prompt_length) for row in rows]
        for batch in passes(lm, symbols, editor):
            members = [rows[index] for index in batch.rows]
            spans = [texts[row].spans for row in members]
            with editor.applied(lm.blocks):
                states = _pool(lm, batch, spans, layers)
            bounds = np.cumsum([len(text_spans) for text_spans in spans])[:-1]
            yield from zip(members, np.split(states, bounds), strict=True)

    return within_memory(lm.batch, len(texts), work)


@torch.inference_mode()
def _pool(
    lm: LanguageModel, batch: Pass, spans: list[np.ndarray], layers: Sequence[int]
) -> np.ndarray:
    bags = [
        path[start:stop]
        for path, text_spans in zip(batch.paths, spans, strict=True)
        for start, stop in text_spans
    ]
    sizes = np.array([len(bag) for bag in bags])
    nodes = torch.from_numpy(np.concatenate(bags)).to(lm.device)
    offsets = torch.from_numpy(sizes.cumsum() - sizes).to(lm.device)
    pooled = torch.empty(
        len(bags), len(layers), lm.config.hidden_size, dtype=torch.float32, device=lm.device
    )

    def keep(layer: int, states: Tensor) -> None:
        flat, device = states.flatten(0, 1).float(), states.device
        means = embedding_bag(nodes.to(device), flat, offsets.to(device), mode="mean")
        pooled[:, layers.index(layer)] = means

    run_to_deepest(lm, batch, layers, keep)
    if not pooled.isfinite().all():
        raise InputError(
            f"The model's activations overflow in {lm.dtype}. Set `dtype` to bfloat16 or float32."
        )
    result = pooled.cpu().numpy()
    result[sizes == 0] = np.nan
    return result


def run_to_deepest(
    lm: LanguageModel, batch: Pass, layers: Sequence[int], keep: Callable[[int, Tensor], None]
) -> None:
    """Runs a pass as far as the deepest of `layers`, and hands `keep` the states of each."""

    def visit(layer: int, states: Tensor) -> None:
        check_residual_stream(lm, states)
        keep(layer, states)
        if layer == max(layers):
            raise _DeepEnough

    with visiting(lm.blocks, layers, visit), suppress(_DeepEnough):
        batch.run()


def check_residual_stream(lm: LanguageModel, states: Tensor) -> None:
    """Refuses a model whose blocks hand on anything but one vector for each token."""
    if states.ndim != 3 or states.shape[-1] != lm.config.hidden_size:
        raise InputError(
            f"A {lm.config.model_type} model keeps several residual streams, so it has no single "
            "state to probe or steer. Study a model of another family."
        )
