"""Splits texts into forward passes without padding: prefix trees, or texts of equal length."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np
import torch

from beliefprobe.lm.attention import Attend, TreeAttention, attending
from beliefprobe.lm.intervene import Editor
from beliefprobe.lm.load import LanguageModel
from beliefprobe.lm.tree import Ints, pack


@dataclass(frozen=True)
class Pass:
    rows: list[int]
    paths: list[Ints]
    """For each row, where its tokens are among the pass's flattened states."""
    run: Callable[[], Any]


def passes(lm: LanguageModel, texts: Sequence[Ints], editor: Editor) -> Iterator[Pass]:
    if lm.packed:
        for tree in pack(texts, lm.token_budget):
            attend = TreeAttention(tree, lm.device)
            run = partial(run_packed, lm, lm.decoder, editor, attend, tree.symbols, tree.positions)
            yield Pass(tree.rows, tree.paths, run)
    else:
        for rows in equal_lengths([len(text) for text in texts], lm.token_budget):
            batch = np.stack([texts[row] for row in rows])
            paths = list(np.arange(batch.size).reshape(batch.shape))
            yield Pass(rows, paths, partial(_run_plain, lm, editor, batch))


def equal_lengths(lengths: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Batches that need no padding, which some architectures mishandle without a word."""
    order = sorted(range(len(lengths)), key=lengths.__getitem__)
    for length, group in groupby(order, key=lengths.__getitem__):
        rows, size = list(group), max(1, budget // length)
        for start in range(0, len(rows), size):
            yield rows[start : start + size]


def run_packed(
    lm: LanguageModel,
    module: torch.nn.Module,
    editor: Editor,
    attend: Attend,
    symbols: Ints,
    positions: Ints,
    **options: Any,
) -> Any:
    with attending(attend):
        return module(
            input_ids=editor.next_pass(symbols[None], lm.device),
            position_ids=torch.from_numpy(positions[None]).to(lm.device),
            use_cache=False,
            **options,
        )


def _run_plain(lm: LanguageModel, editor: Editor, batch: Ints) -> Any:
    tokens = editor.next_pass(batch, lm.device)
    return lm.decoder(input_ids=tokens, attention_mask=torch.ones_like(tokens), use_cache=False)
