"""A sweep of strengths and directions on the same prompts."""

from collections.abc import Iterator
from functools import partial

import torch
from torch import Tensor

from beliefprobe.lm.answer import Request
from beliefprobe.lm.intervene import Intervention, Scope
from benchmarks.case import Case
from benchmarks.generation import Answers, chat_prompts, in_batches, ours, same_texts
from benchmarks.models import SCALE, SMOLLM2, Sides, load

LAYER, DIRECTIONS, ALPHAS, NEW_TOKENS = 15, 3, (-5, -2, 2, 5), 48
# About 5% of the norm of this layer's states.
UNIT = 7.5


def hooked(sides: Sides, prompts: list[list[int]], arms: list[Intervention], size: int) -> Answers:
    def add(arm: Intervention, _: object, __: object, states: Tensor) -> None:
        if arm.tokens != "last_prompt" or states.shape[1] > 1:
            first = 0 if arm.tokens == "all" else -1
            states[:, first:] += arm.gain * arm.vector.to(states)

    answers = []
    for arm in arms:
        with sides.model.get_decoder().layers[LAYER].register_forward_hook(partial(add, arm)):
            answers += in_batches(sides, prompts, size, NEW_TOKENS)
    return answers


def sweep(sides: Sides, count: int, tokens: Scope) -> Case:
    width, generator = sides.lm.config.hidden_size, torch.Generator().manual_seed(0)
    vectors = torch.randn(DIRECTIONS, width, generator=generator)
    vectors *= UNIT / vectors.norm(dim=1, keepdim=True)
    arms = [Intervention((LAYER,), tokens, vectors[0], 0.0)]
    arms += [Intervention((LAYER,), tokens, each, alpha) for each in vectors for alpha in ALPHAS]
    prompts = chat_prompts(sides, count)
    requests = [Request(prompt, NEW_TOKENS, intervention=arm) for arm in arms for prompt in prompts]
    peers = {"generate with a hook": partial(hooked, sides, prompts, arms, count)}
    size = (
        f"{sides.name}, {count} prompts x {len(arms)} arms x {NEW_TOKENS} tokens, steering {tokens}"
    )
    return Case(size, partial(ours, sides, requests), peers, same_texts)


def sweeps() -> Iterator[Case]:
    sides = load(SMOLLM2, to_decode=True)
    yield sweep(sides, 4 * SCALE, "all")
    yield sweep(sides, 32 * SCALE, "generated")


CASES = {"steer": sweeps}
