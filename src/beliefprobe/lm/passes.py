"""Splits texts into forward passes by the model's path: prefix trees, or rows of a batch."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np
import torch

from beliefprobe.lm.attention import Attend, TreeAttention, attending
from beliefprobe.lm.checkpoint import rope_switch_length
from beliefprobe.lm.intervene import Editor
from beliefprobe.lm.model import LanguageModel
from beliefprobe.lm.tree import Ints, pack


@dataclass(frozen=True)
class Pass:
    """One forward pass, not yet run, and the texts that it covers."""

    rows: list[int]
    paths: list[Ints]
    """For each row, where its tokens are among the pass's flattened states."""
    run: Callable[[], Any]


def passes(lm: LanguageModel, texts: Sequence[Ints], editor: Editor) -> Iterator[Pass]:
    """Yields forward passes that cover each text once, within the model's token budget."""
    if lm.packed:
        for tree in pack(texts, lm.token_budget):
            attend = TreeAttention(tree, lm.device)
            run = partial(run_packed, lm, lm.decoder, editor, attend, tree.symbols, tree.positions)
            yield Pass(tree.rows, tree.paths, run)
    else:
        for rows in _similar_lengths(lm, [len(text) for text in texts]):
            # No token attends to a later one, so padding on the right changes no text's states.
            batch, mask = padded([texts[row] for row in rows], on_left=False)
            places = np.arange(batch.size).reshape(batch.shape)
            paths = [row[real == 1] for row, real in zip(places, mask, strict=True)]
            yield Pass(rows, paths, partial(_run_padded, lm, editor, batch))


def padded(texts: Sequence[Ints], on_left: bool) -> tuple[Ints, Ints]:
    """Stacks texts as the rows of a grid. The second grid is 1 at tokens and 0 at padding."""
    grid, mask = np.zeros((2, len(texts), max(map(len, texts))), np.int64)
    for row, text in enumerate(texts):
        place = slice(-len(text), None) if on_left else slice(len(text))
        grid[row, place], mask[row, place] = text, 1
    return grid, mask


def _similar_lengths(lm: LanguageModel, lengths: Sequence[int]) -> Iterator[list[int]]:
    switch = rope_switch_length(lm.config)

    def kind(row: int) -> int:
        """Only texts of one kind may share a batch."""
        length = lengths[row]
        return length if lm.path.batches == "equal" else bool(switch and length > switch)

    for _, group in groupby(sorted(range(len(lengths)), key=lambda row: -lengths[row]), kind):
        rows, start = list(group), 0
        while start < len(rows):
            stop = start + max(1, lm.token_budget // lengths[rows[start]])
            yield rows[start:stop]
            start = stop


def run_packed(
    lm: LanguageModel,
    module: torch.nn.Module,
    editor: Editor,
    attend: Attend,
    symbols: Ints,
    positions: Ints,
) -> Any:
    """Runs `module` on one unpadded row of symbols, with `attend` as its attention."""
    with attending(attend):
        return module(
            input_ids=editor.next_pass(symbols[None], lm.device),
            position_ids=torch.from_numpy(positions[None]).to(lm.device),
            use_cache=False,
        )


def _run_padded(lm: LanguageModel, editor: Editor, batch: Ints) -> Any:
    tokens = editor.next_pass(batch, lm.device)
    return lm.decoder(input_ids=tokens, attention_mask=torch.ones_like(tokens), use_cache=False)
