"""Greedy answers of uneven length."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from transformers import ContinuousBatchingConfig, GenerationConfig

from beliefprobe.lm.answer import Decoding, Request
from beliefprobe.lm.decode import generate
from beliefprobe.lm.tree import pack
from benchmarks import inputs
from benchmarks.case import Case, require
from benchmarks.models import DTYPE, ON_GPU, SCALE, SMOLLM2, Sides, load

Answers = list[list[int]]


def chat_prompts(sides: Sides, count: int) -> list[list[int]]:
    chats = [[{"role": "user", "content": each}] for each in inputs.questions(count)]
    return sides.tokenizer.apply_chat_template(chats, add_generation_prompt=True).input_ids


def ours(sides: Sides, requests: list[Request]) -> Answers:
    found = dict(generate(sides.lm, requests, Decoding(sides.lm.stop_tokens)))
    return [found[row].tokens for row in range(len(requests))]


def in_batches(sides: Sides, prompts: list[list[int]], size: int, new_tokens: int) -> Answers:
    order, found = np.argsort([len(each) for each in prompts]), {}
    for rows in np.split(order, range(size, len(order), size)):
        given = {"input_ids": [prompts[row] for row in rows]}
        batch = sides.tokenizer.pad(given, padding_side="left", return_tensors="pt")
        batch = batch.to(sides.model.device)
        output = sides.model.generate(**batch, max_new_tokens=new_tokens, do_sample=False)
        found |= zip(rows, output[:, batch.input_ids.shape[1] :].tolist(), strict=True)
    return _without_stops(sides, [found[row] for row in range(len(prompts))])


def continuously(sides: Sides, prompts: list[list[int]], new_tokens: int) -> Answers:
    stop = sides.tokenizer.eos_token_id
    config = GenerationConfig(max_new_tokens=new_tokens, do_sample=False, eos_token_id=stop)
    # On a CPU it would otherwise take most of the machine's memory.
    sizes = {} if ON_GPU else {"num_blocks": 4 * len(prompts), "max_batch_tokens": 256}
    batching = ContinuousBatchingConfig(**sizes)
    found = sides.model.generate_batch(prompts, config, batching, progress_bar=False)
    return _without_stops(sides, [each.generated_tokens for each in found.values()])


def _without_stops(sides: Sides, answers: Answers) -> Answers:
    return [[token for token in each if token not in sides.lm.stop_tokens] for each in answers]


def same_texts(first: Answers, second: Answers) -> str:
    """In 16 bits, rounding parts most long texts, so only their first tokens are compared."""
    what, length, least = ("texts", None, 0.98) if DTYPE == "float32" else ("first tokens", 1, 0.7)
    same = sum(a[:length] == b[:length] for a, b in zip(first, second, strict=True))
    return require(same >= least * len(first), f"{same} of {len(first)} {what} equal")


def _matmul_seconds(sides: Sides, prompts: list[list[int]], answers: Answers) -> float:
    nodes = sum(len(tree.symbols) for tree in pack(list(map(np.array, prompts)), 2**62))
    written = sum(map(len, answers))
    return sides.matmul_seconds(nodes + written, with_logits=written + len(prompts))


def answering() -> Iterator[Case]:
    sides = load(SMOLLM2, to_decode=True)
    for count, new_tokens in ((16 * SCALE, 64), (128 * SCALE, 128)):
        prompts = chat_prompts(sides, count)
        peers = {
            f"generate, sorted, batch {size}": partial(in_batches, sides, prompts, size, new_tokens)
            for size in (count // 2, count)
        }
        peers["generate_batch"] = partial(continuously, sides, prompts, new_tokens)
        yield Case(
            f"{sides.name}, {count} prompts x {new_tokens} tokens",
            partial(ours, sides, [Request(prompt, new_tokens) for prompt in prompts]),
            peers,
            same_texts,
            partial(_matmul_seconds, sides, prompts),
        )


CASES = {"generate": answering}
