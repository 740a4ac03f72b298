"""One shard's steered answers. Each block is saved as it ends, so a killed job resumes."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import torch
from scipy.special import expit

from beliefprobe.core.blocks import block_count, block_rows, blocks_of
from beliefprobe.engine.job import Job
from beliefprobe.lm.capture import Text, capture
from beliefprobe.lm.intervene import Intervention
from beliefprobe.lm.load import LanguageModel
from beliefprobe.pipeline.answering import Answerer, Block
from beliefprobe.pipeline.layouts import FILE, Record


def run(job: Job) -> None:
    trials = pd.read_parquet(job.inputs["arms"] / "trials.parquet")
    if trials.empty:
        return
    size, own = block_rows(len(trials)), blocks_of(job.part, block_count(len(trials)))
    pending = {
        block: trials.iloc[block * size : (block + 1) * size]
        for block in own
        if not (job.folder / f"{block}.parquet").exists()
    }
    job.note(f"{len(pending)} of {len(own)} blocks to do")
    if pending:
        _answer(job, pending)


def _answer(job: Job, blocks: dict[int, pd.DataFrame]) -> None:
    answerer, prompts = (
        Answerer(job),
        pq.read_table(job.inputs["prompts"] / FILE),
    )
    scopes = pd.read_parquet(job.inputs["arms"] / "arms.parquet").tokens

    @cache
    def arrays(fold: int) -> dict[str, Any]:
        with np.load(job.inputs["arms"] / f"fold{fold}.npz") as file:
            return dict(file)

    # Rows share a steered prefix only if they hold the very same object.
    @cache
    def intervention(fold: int, arm: int) -> Intervention:
        own = arrays(fold)
        vector, reader = (torch.from_numpy(own[name][arm]) for name in ("vectors", "readers"))
        layers = (int(own["layers"][0]),)
        return Intervention(layers, scopes[arm], vector, float(own["gains"][arm]), reader)

    def read(block: int) -> Block:
        trials = blocks[block]
        records = prompts.take(trials.example.to_numpy()).to_pylist()
        return records, list(map(intervention, trials.fold, trials.arm))

    rows = sum(map(len, blocks.values()))
    for block, records in answerer.answer_blocks(job, list(blocks), read, rows):
        trials = blocks[block]
        beliefs = _beliefs(answerer.lm, *read(block), list(map(arrays, trials.fold)))
        written = pd.DataFrame(records, trials.index)[["row", "answer", "cut_off"]]
        job.save(str(block), trials.assign(**written, belief=beliefs[0], later_belief=beliefs[1]))
        job.note(f"Saved block {block}")


def _beliefs(
    lm: LanguageModel, prompts: list[Record], changes: list[Intervention], probes: list[dict]
) -> np.ndarray:
    """At the last prompt token: at the steered layer, and at a later one."""
    layers = sorted({int(layer) for each in probes for layer in each["layers"]})
    texts = []
    for prompt, change in zip(prompts, changes, strict=True):
        tokens, length = prompt["token_ids"], prompt["prompt_length"]
        last = np.array([[length - 1, length]])
        texts += [Text(tokens, last), Text(tokens, last, change, length)]
    states, beliefs = dict(capture(lm, texts, layers)), np.empty((2, len(prompts)))
    for index, probe in enumerate(probes):
        wanted = [layers.index(layer) for layer in probe["layers"]]
        plain, steered = states[2 * index][0, wanted], states[2 * index + 1][0, wanted]
        # The skip connection carries the change itself, which says nothing of what blocks did.
        steered[1] -= steered[0] - plain[0]
        beliefs[:, index] = expit((steered * probe["weights"]).sum(1) + probe["biases"])
    return beliefs
