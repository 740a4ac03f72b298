"""What following a user's `generate` call adds, at batch size 1, where it shows most.

Each side's time is the sum, over tokens, of that token's best time in eight runs.
"""

import time
from collections.abc import Iterator
from functools import partial

import numpy as np
import torch

from beliefprobe.detection.live import Listener, following
from beliefprobe.detection.scorer import Scorer, unit_rows
from beliefprobe.detection.watching import watching
from beliefprobe.lm.model import find_blocks
from beliefprobe.probes.base import Scaler
from benchmarks.case import Case, require
from benchmarks.models import SMOLLM2, Sides, load

NEW_TOKENS, PEER = 64, "generate alone"
PROMPT = "Tell me about the history of Rome."
POSITIONS = ("response_end", "response_mean", "prompt_end")


def _case(sides: Sides, rows: int, layers: int) -> Case:
    """A detector's cost depends on its shape alone."""
    views = [(position, layer) for position in POSITIONS for layer in range(layers)]
    rng, width = np.random.default_rng(0), len(views) * sides.lm.config.hidden_size
    support = unit_rows(rng.standard_normal((rows, width), np.float32))
    scaler = Scaler(np.zeros(width, np.float32), np.ones(width, np.float32))
    scorer = Scorer(views, scaler, 2.0, support, rng.standard_normal(rows, np.float32), 0.0)
    chat = [{"role": "user", "content": PROMPT}]
    batch = sides.tokenizer.apply_chat_template(
        chat, add_generation_prompt=True, return_tensors="pt"
    )
    lengths = {"min_new_tokens": NEW_TOKENS, "max_new_tokens": NEW_TOKENS, "do_sample": False}
    blocks, scores = find_blocks(sides.model.get_decoder(), sides.lm.config), []

    def keep(row: int, sentence: str, score: float) -> None:
        scores.append(score)

    steps: dict[str, list[np.ndarray]] = {"ours": [], PEER: []}

    def generate(side: str) -> torch.Tensor:
        times = [time.perf_counter()]

        def tick(*_: object, **__: object) -> bool:
            times.append(time.perf_counter())
            return False

        inputs = batch.to(sides.model.device)
        output = sides.model.generate(**inputs, **lengths, stopping_criteria=[tick])
        steps[side].append(np.diff([*times, time.perf_counter()]))
        return output

    def fastest_steps(side: str) -> float:
        return float(np.min(steps[side], 0).sum())

    def watched() -> torch.Tensor:
        scores.clear()
        listener = Listener(scorer, True, sides.tokenizer.decode, keep)
        with watching(sides.model, partial(following, sides.model, blocks, listener)):
            return generate("ours")

    def agreement(ours: torch.Tensor, peer: torch.Tensor) -> str:
        return require(torch.equal(ours, peer), f"same text, {len(scores)} sentences scored")

    size = f"{sides.name}, {len(views)} views x {rows} rows"
    peers = {PEER: partial(generate, PEER)}
    return Case(size, watched, peers, agreement, None, NEW_TOKENS, fastest_steps, rounds=8)


def live_scoring() -> Iterator[Case]:
    """Yields the comparison for a small detector and for the largest default one."""
    sides = load(SMOLLM2, to_decode=True)
    yield _case(sides, rows=300, layers=1)
    yield _case(sides, rows=4000, layers=4)


CASES = {"detector": live_scoring}
