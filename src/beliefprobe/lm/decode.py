"""The batched decode loop: finished rows leave, and waiting rows take their slots."""

from collections import deque
from collections.abc import Iterator, Sequence

import numpy as np
import torch

from beliefprobe.lm.answer import Answer, Decoding, Request, extend
from beliefprobe.lm.cache import Cache
from beliefprobe.lm.intervene import Editor
from beliefprobe.lm.load import LanguageModel
from beliefprobe.lm.memory import shrinking
from beliefprobe.lm.passes import run_packed
from beliefprobe.lm.plain import decode_plainly
from beliefprobe.lm.tree import Ints, pack, shared_length, sorted_rows

MOST_SLOTS = {"cpu": 256, "cuda": 512}
CPU_CACHE_BYTES = 4 * 2**30
# The rest is left for a pass's activations and logits.
GPU_CACHE_SHARE = 0.8
# Refilling waits until it is worth a pass of its own.
REFILL_BELOW = 0.75


def generate(
    lm: LanguageModel, requests: Sequence[Request], decoding: Decoding
) -> Iterator[tuple[int, Answer]]:
    """Yields each request's number and answer, in the order in which they end."""
    editor = Editor([request.intervention for request in requests])
    decode = _decode if lm.packed else decode_plainly

    def work(rows: list[int]) -> Iterator[tuple[int, Answer]]:
        answers = [Answer(row, requests[row]) for row in rows]
        for answer in decode(lm, answers, editor, decoding):
            yield answer.row, answer

    return shrinking(lm, len(requests), work)


@torch.inference_mode()
def _decode(
    lm: LanguageModel, answers: list[Answer], editor: Editor, decoding: Decoding
) -> Iterator[Answer]:
    prompts = [editor.symbols(each.row, each.request.prompt, each.length) for each in answers]
    order = sorted_rows(prompts)
    prefix = shared_length(prompts[order[0]], prompts[order[-1]])
    waiting = deque(sorted(order, key=lambda index: answers[index].request.turn))
    longest = max(each.length + each.request.max_new_tokens for each in answers)
    slots = min(len(answers), _slots_that_fit(lm, longest - prefix))
    cache = Cache(slots, prefix, longest, lm.device)
    active: list[Answer] = []

    def admit(newcomers: list[int]) -> None:
        for tree in pack([prompts[index] for index in newcomers], lm.token_budget):
            members = [answers[newcomers[index]] for index in tree.rows]
            last_nodes = torch.tensor([path[-1] for path in tree.paths])
            attend = cache.prefill(tree, first_slot=len(active))
            inputs = (lm, lm.model, editor, attend, tree.symbols, tree.positions)
            extend(members, run_packed(*inputs, logits_to_keep=last_nodes).logits[0], decoding)
            active.extend(members)

    def step() -> None:
        positions = np.array([each.length - 1 for each in active])
        symbols = np.concatenate([_last_symbol(each, editor) for each in active])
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
    finished = [each for each in active if each.finished]
    remaining = len(active) - len(finished)
    gaps = [slot for slot in range(remaining) if active[slot].finished]
    movers = [slot for slot in range(remaining, len(active)) if not active[slot].finished]
    if gaps:
        cache.move(movers, gaps, max(active[slot].length for slot in movers))
    for gap, mover in zip(gaps, movers, strict=True):
        active[gap] = active[mover]
    del active[remaining:]
    return finished


def _slots_that_fit(lm: LanguageModel, columns: int) -> int:
    config = lm.config
    key_heads = getattr(config, "num_key_value_heads", config.num_attention_heads)
    dim = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
    bytes_a_layer = 2 * key_heads * dim * columns * lm.dtype.itemsize
    if lm.device.type == "cuda":
        torch.cuda.empty_cache()
        devices = [next(block.parameters()).device for block in lm.blocks]
        room = GPU_CACHE_SHARE * min(
            torch.cuda.mem_get_info(device)[0] / devices.count(device)
            for device in set(devices)
            if device.type == "cuda"
        )
    else:
        room = CPU_CACHE_BYTES / len(lm.blocks)
    return max(1, int(min(room / bytes_a_layer, MOST_SLOTS[lm.device.type]) * lm.batch_share))
