"""The safe path's decoding: transformers' own loop, on batches that are padded on the left."""

from collections.abc import Iterator
from itertools import accumulate, groupby

import numpy as np
import torch
from torch import Tensor
from transformers import LogitsProcessorList, StoppingCriteriaList

from beliefprobe.lm.answer import Answer, Decoding, extend
from beliefprobe.lm.checkpoint import column_scaling_length, rope_switch_length
from beliefprobe.lm.intervene import Editor
from beliefprobe.lm.model import LanguageModel
from beliefprobe.lm.passes import padded
from beliefprobe.lm.slots import MAX_SLOTS, slots_that_fit

# A batch's prompts go through one pass, which may be this many times the usual size.
PREFILL_PASSES = {"cpu": 16, "cuda": 4}
# Past this length, attention's scores take more memory than the other activations.
QUADRATIC_FROM = 512
GPU_STEP_TOKENS, CPU_STEP_TOKENS, OVERHEAD_WIDTH = 100, 2, 500


def decode_safely(
    lm: LanguageModel, answers: list[Answer], editor: Editor, decoding: Decoding
) -> Iterator[Answer]:
    """Yields each answer once its batch has ended, or has gone on without it."""
    in_turn = sorted(answers, key=lambda answer: answer.request.turn)
    window = 2 * MAX_SLOTS[lm.device.type] if lm.path.batches == "padded" else len(answers)
    for start in range(0, len(answers), window):
        for batch, may_restart in _batches(lm, in_turn[start : start + window]):
            while batch:
                with editor.applied(lm.blocks):
                    _decode_batch(lm, batch, editor, decoding, may_restart)
                yield from (answer for answer in batch if answer.finished)
                batch = [answer for answer in batch if not answer.finished]


def _batches(lm: LanguageModel, answers: list[Answer]) -> Iterator[tuple[list[Answer], bool]]:
    """Batches of similar length, and whether each may start again from its tokens so far."""
    switch, scaled_from = rope_switch_length(lm.config), column_scaling_length(lm.config)
    new_tokens = max(answer.request.max_new_tokens for answer in answers)

    def must_be_unpadded(length: int) -> bool:
        # LongRoPE switches for a whole batch, so rows must reach that length in the same step.
        switches = switch is not None and length <= switch < length + new_tokens
        scaled = scaled_from is not None and length + new_tokens >= scaled_from
        return lm.path.batches == "equal" or switches or scaled

    def kind(answer: Answer) -> tuple[bool, int]:
        length = answer.length
        return bool(switch and length > switch), length if must_be_unpadded(length) else 0

    by_length = sorted(answers, key=lambda answer: -answer.length)
    for (_, exact_length), group in groupby(by_length, kind):
        waiting = list(group)
        while waiting:
            longest = waiting[0].length
            padding = accumulate(longest - answer.length for answer in waiting)
            similar = sum(tokens <= new_tokens * _step_cost(lm) for tokens in padding)
            rows = min(similar, _rows_that_fit(lm, longest, new_tokens))
            yield waiting[:rows], not exact_length
            del waiting[:rows]


def _step_cost(lm: LanguageModel) -> float:
    """Roughly how many tokens of padding take as long as one step of one more batch."""
    if lm.device.type == "cuda":
        return GPU_STEP_TOKENS
    # In a narrow model a step is mostly Python's own time, beside which padding is cheap.
    return CPU_STEP_TOKENS + (OVERHEAD_WIDTH / lm.config.hidden_size) ** 2


def _rows_that_fit(lm: LanguageModel, prompt_length: int, new_tokens: int) -> int:
    cost = prompt_length * max(1, prompt_length / QUADRATIC_FROM)
    in_one_pass = int(PREFILL_PASSES[lm.device.type] * lm.token_budget / cost)
    return max(1, min(in_one_pass, slots_that_fit(lm, prompt_length + new_tokens, lm.dtype)))


def _decode_batch(
    lm: LanguageModel, batch: list[Answer], editor: Editor, decoding: Decoding, may_restart: bool
) -> None:
    """Extends the answers until all have ended, or until the rest are better off on their own."""

    def symbols(answer: Answer, tokens: list[int], start: int) -> np.ndarray:
        return editor.symbols(answer.row, tokens, len(answer.request.prompt), start)

    texts = [symbols(answer, [*answer.request.prompt, *answer.tokens], 0) for answer in batch]
    grid, mask = padded(texts, on_left=True)

    def choose(_: Tensor, logits: Tensor) -> Tensor:
        nonlocal grid
        tokens = extend(batch, logits, decoding)
        newest = [
            symbols(answer, [token], answer.length - 1)
            for answer, token in zip(batch, tokens, strict=True)
        ]
        grid = np.hstack([grid, np.stack(newest)])
        chosen = editor.next_pass(grid, torch.device("cpu"))[:, -1:].to(logits.device)
        return torch.full_like(logits, -torch.inf).scatter_(1, chosen, 0.0)

    def should_stop(so_far: Tensor, *_: object, **__: object) -> Tensor:
        stop = all(answer.finished for answer in batch) or (may_restart and _restart_pays(batch))
        return torch.full((len(batch),), stop, device=so_far.device)

    lm.model.generate(
        input_ids=editor.next_pass(grid, lm.device),
        attention_mask=torch.from_numpy(mask).to(lm.device),
        max_new_tokens=max(map(_steps_left, batch)),
        do_sample=False,
        use_cache=True,
        logits_processor=LogitsProcessorList([choose]),
        stopping_criteria=StoppingCriteriaList([should_stop]),
    )


def _restart_pays(batch: list[Answer]) -> bool:
    """Whether finished rows would waste more tokens than it takes to read the others again."""
    going = [answer for answer in batch if not answer.finished]
    idle = len(batch) - len(going)
    wasted = idle * max(map(_steps_left, going))
    return idle >= len(going) and wasted > sum(answer.length for answer in going)


def _steps_left(answer: Answer) -> int:
    return answer.request.max_new_tokens - len(answer.tokens)
