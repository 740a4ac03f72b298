"""Decoding through transformers' own loop, for architectures that take no shortcut."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor
from transformers import LogitsProcessorList, StoppingCriteriaList

from beliefprobe.lm.answer import Answer, Decoding, extend
from beliefprobe.lm.intervene import Editor
from beliefprobe.lm.load import LanguageModel
from beliefprobe.lm.passes import equal_lengths


def decode_plainly(
    lm: LanguageModel, answers: list[Answer], editor: Editor, decoding: Decoding
) -> Iterator[Answer]:
    for indices in equal_lengths([each.length for each in answers], lm.token_budget):
        batch = [answers[index] for index in indices]
        with editor.applied(lm.blocks):
            _decode_batch(lm, batch, editor, decoding)
        yield from batch


def _decode_batch(
    lm: LanguageModel, batch: list[Answer], editor: Editor, decoding: Decoding
) -> None:
    prompt_length = batch[0].length

    def choose(so_far: Tensor, logits: Tensor) -> Tensor:
        tokens = extend(batch, logits, decoding)
        symbols = [
            editor.symbols(each.row, [token], prompt_length, start=so_far.shape[1])
            for each, token in zip(batch, tokens, strict=True)
        ]
        chosen = editor.next_pass(np.stack(symbols), logits.device)
        return torch.full_like(logits, -torch.inf).scatter_(1, chosen, 0.0)

    def all_finished(so_far: Tensor, *_: object, **__: object) -> Tensor:
        finished = all(each.finished for each in batch)
        return torch.full((len(batch),), finished, device=so_far.device)

    prompts = [editor.symbols(each.row, each.request.prompt, prompt_length) for each in batch]
    tokens = editor.next_pass(np.stack(prompts), lm.device)
    lm.model.generate(
        input_ids=tokens,
        attention_mask=torch.ones_like(tokens),
        max_new_tokens=max(each.request.max_new_tokens for each in batch),
        do_sample=False,
        use_cache=True,
        logits_processor=LogitsProcessorList([choose]),
        stopping_criteria=StoppingCriteriaList([all_finished]),
    )
