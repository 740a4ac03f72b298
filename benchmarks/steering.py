"""A sweep of strengths and directions on SmolLM2-135M-Instruct, in float32."""

from collections.abc import Iterator
from functools import partial

import torch
from torch import Tensor

from beliefprobe.lm.answer import Request
from beliefprobe.lm.intervene import Intervention, Scope
from benchmarks.case import Case
from benchmarks.generation import Answers, Sides, same_texts

LAYER, DIRECTIONS, ALPHAS, NEW_TOKENS = 15, 3, (-5, -2, 2, 5), 48
# About 5% of the norm of this layer's states.
UNIT = 7.5


def hooked(sides: Sides, prompts: list[list[int]], arms: list[Intervention], size: int) -> Answers:
    def add(arm: Intervention, _: object, __: object, states: Tensor) -> None:
        if arm.tokens != "last_prompt" or states.shape[1] > 1:
            first = 0 if arm.tokens == "all" else -1
            states[:, first:] += arm.gain * arm.vector.to(states.device)

    answers = []
    for arm in arms:
        with sides.model.get_decoder().layers[LAYER].register_forward_hook(partial(add, arm)):
            answers += sides.peer(prompts, size, NEW_TOKENS)
    return answers


def sweep(sides: Sides, count: int, tokens: Scope) -> Case:
    width, generator = sides.lm.config.hidden_size, torch.Generator().manual_seed(0)
    vectors = torch.randn(DIRECTIONS, width, generator=generator)
    vectors *= UNIT / vectors.norm(dim=1, keepdim=True)
    arms = [Intervention((LAYER,), tokens, vectors[0], 0.0)]
    arms += [Intervention((LAYER,), tokens, each, alpha) for each in vectors for alpha in ALPHAS]
    prompts = sides.prompts(count)
    requests = [Request(prompt, NEW_TOKENS, intervention=arm) for arm in arms for prompt in prompts]
    peers = {
        f"generate with a hook, sorted, batch {size}": partial(hooked, sides, prompts, arms, size)
        for size in (count // 2, count)
    }
    size = f"{count} prompts x {len(arms)} arms x {NEW_TOKENS} tokens, steering {tokens}"
    return Case(size, partial(sides.ours, requests), peers, same_texts)


def sweeps() -> Iterator[Case]:
    sides = Sides.load()
    yield sweep(sides, 16, "generated")
    yield sweep(sides, 16, "all")


CASES = {"steer": sweeps}
