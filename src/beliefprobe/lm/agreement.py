"""Measures how far a path's states and logits are from transformers' own forward pass."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from beliefprobe.lm.answer import Answer, Decoding, Request
from beliefprobe.lm.capture import Text, capture, check_residual_stream
from beliefprobe.lm.decode import generate
from beliefprobe.lm.hooks import visiting
from beliefprobe.lm.model import ComputePath, LanguageModel

NEW_TOKENS = 4
# For each text, how many tokens it shares with the one before, and its length. They are uneven,
# two run past a miniature's windows, and together they are longer than its context.
SHAPES = ((0, 9), (2, 13), (4, 30), (20, 42))
FIRST_ORDINARY_TOKEN = 20


@dataclass(frozen=True)
class Reference:
    """A few texts, and what the model's own forward pass makes of each, alone and unpadded."""

    texts: list[list[int]]
    states: list[Tensor]
    """After the last block, for each token."""
    logits: list[Tensor]
    """Those that choose each of the last `NEW_TOKENS` tokens."""

    @classmethod
    @torch.no_grad()
    def of(cls, lm: LanguageModel) -> "Reference":
        """Runs the reference texts through the model's own forward pass."""
        lm.take(ComputePath("equal"))
        texts, states, logits = _texts(lm), [], []

        def keep(_: int, found: Tensor) -> None:
            check_residual_stream(lm, found)
            states.append(found[0].float().cpu())

        with visiting(lm.blocks, [len(lm.blocks) - 1], keep):
            for text in texts:
                ids = torch.tensor([text], device=lm.device)
                output = lm.model(input_ids=ids, attention_mask=torch.ones_like(ids))
                logits.append(output.logits[0, -NEW_TOKENS - 1 : -1].float().cpu())
        return cls(texts, states, logits)

    def errors(self, lm: LanguageModel) -> list[Tensor]:
        """Computes each token's relative error: for each text's states, then for its logits."""
        found = [*self._captured(lm), *self._decoded(lm)]
        return [
            (ours - theirs).norm(dim=-1) / theirs.norm(dim=-1).clamp(min=1e-12)
            for ours, theirs in zip(found, [*self.states, *self.logits], strict=True)
        ]

    def _captured(self, lm: LanguageModel) -> list[Tensor]:
        # A span (i, i + 1) for every token.
        texts = [Text(text, np.arange(len(text))[:, None] + [0, 1]) for text in self.texts]
        found = dict(capture(lm, texts, [len(lm.blocks) - 1]))
        return [torch.from_numpy(found[row][:, 0]) for row in range(len(self.texts))]

    def _decoded(self, lm: LanguageModel) -> list[Tensor]:
        seen: list[list[Tensor]] = [[] for _ in self.texts]

        def follow_the_text(answers: Sequence[Answer], logits: Tensor) -> list[int]:
            for answer, row in zip(answers, logits.float().cpu(), strict=True):
                seen[answer.row].append(row)
            return [self.texts[answer.row][answer.length] for answer in answers]

        requests = [Request(text[:-NEW_TOKENS], NEW_TOKENS) for text in self.texts]
        for _ in generate(lm, requests, Decoding(frozenset(), choose=follow_the_text)):
            pass
        return [torch.stack(rows) for rows in seen]


def _texts(lm: LanguageModel) -> list[list[int]]:
    # Low numbers are common words, where high ones may stand for an image or were never trained.
    stop = min(1000, lm.config.vocab_size)
    random = np.random.default_rng(0)
    texts: list[list[int]] = [[]]
    for shared, length in SHAPES:
        fresh = random.integers(min(FIRST_ORDINARY_TOKEN, stop // 2), stop, length - shared)
        texts.append([*texts[-1][:shared], *fresh.tolist()][: lm.context])
    return texts[1:]
