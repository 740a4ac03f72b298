"""The batched decode loop: finished rows leave, and waiting rows take their slots."""

from collections import deque
from collections.abc import Iterator, Sequence

import numpy as np
import torch

from beliefprobe.lm.answer import Answer, Decoding, Request, extend
from beliefprobe.lm.cache import Cache, cache_dtype
from beliefprobe.lm.intervene import Editor
from beliefprobe.lm.logits import logits_of
from beliefprobe.lm.memory import within_memory
from beliefprobe.lm.model import LanguageModel
from beliefprobe.lm.passes import run_packed
from beliefprobe.lm.safe_decode import decode_safely
from beliefprobe.lm.slots import slots_that_fit
from beliefprobe.lm.tree import Ints, pack, shared_length, sorted_rows

# Refilling waits until it is worth a pass of its own.
REFILL_BELOW = 0.75


def generate(
    lm: LanguageModel, requests: Sequence[Request], decoding: Decoding
) -> Iterator[tuple[int, Answer]]:
    """Yields each request's number and answer, in the order in which they end."""
    editor = Editor([request.intervention for request in requests])
    decode = _decode if lm.packed else decode_safely

    def work(rows: list[int]) -> Iterator[tuple[int, Answer]]:
        answers = [Answer(row, requests[row]) for row in rows]
        for answer in decode(lm, answers, editor, decoding):
            yield answer.row, answer

    return within_memory(lm.batch, len(requests), work)


@torch.inference_mode()
def _decode(
    lm: LanguageModel, answers: list[Answer], editor: Editor, decoding: Decoding
) -> Iterator[Answer]:
    prompts = [
        editor.symbols(answer.row, answer.request.prompt, answer.length) for answer in answers
    ]
    order = sorted_rows(prompts)
    prefix = shared_length(prompts[order[0]], prompts[order[-1]])
    waiting = deque(sorted(order, key=lambda index: answers[index].request.turn))
    longest = max(answer.length + answer.request.max_new_tokens for answer in answers)
    fitting = slots_that_fit(lm, longest - prefix, cache_dtype(lm.device, lm.dtype))
    slots = min(len(answers), fitting)
    cache = Cache(slots, prefix, longest, lm.device)
    active: list[Answer] = []

    def admit(newcomers: list[int]) -> None:
        for tree in pack([prompts[index] for index in newcomers], lm.token_budget):
            members = [answers[newcomers[index]] for index in tree.rows]
            attend = cache.prefill(tree, first_slot=len(active))
            output = run_packed(lm, lm.decoder, editor, attend, tree.symbols, tree.positions)
            last_states = output.last_hidden_state[0, [int(path[-1]) for path in tree.paths]]
            extend(members, logits_of(lm, output, last_states), decoding)
            active.extend(members)

    def step() -> None:
        positions = np.array([answer.length - 1 for answer in active])
        symbols = np.concatenate([_last_symbol(answer, editor) for answer in active])
        output = run_packed(lm, lm.model, editor, cache.step(positions), symbols, positions)
        extend(active, output.logits[0], decoding)

    while active or waiting:
        with editor.applied(lm.blocks):
            if waiting and len(active) <= REFILL_BELOW * slots:
                admit([waiting.popleft() for _ in range(min(len(waiting), slots - len(active)))])
            else:
                step()
        yield from _retire(active, cache)


def _last_symbol(answer: Answer, editor: Editor) -> Ints:
    prompt_length = len(answer.request.prompt)
    return editor.symbols(answer.row, answer.tokens[-1:], prompt_length, start=answer.length - 1)


def _retire(active: list[Answer], cache: Cache) -> list[Answer]:
    """Takes the finished answers out of `active`, and moves the last rows into their slots."""
    finished = [answer for answer in active if answer.finished]
    remaining = len(active) - len(finished)
    gaps = [slot for slot in range(remaining) if active[slot].finished]
    movers = [slot for slot in range(remaining, len(active)) if not active[slot].finished]
    if gaps:
        cache.move(movers, gaps, max(active[slot].length for slot in movers))
    for gap, mover in zip(gaps, movers, strict=True):
        active[gap] = active[mover]
    del active[remaining:]
    return finished
