"""One shard's steered answers. Each block is saved as it ends, so a killed job resumes."""

from functools import cache

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import torch
from jaxtyping import Float
from scipy.special import expit

from beliefprobe.core.blocks import block_count, block_rows, blocks_of
from beliefprobe.engine.job import Job
from beliefprobe.experiments.steering.specs import SteerSpec
from beliefprobe.lm.capture import Text, capture
from beliefprobe.lm.intervene import Intervention
from beliefprobe.lm.model import LanguageModel
from beliefprobe.pipeline.answering import Answerer, Block
from beliefprobe.pipeline.layouts import FILE, Record

RESULTS_VERSION = 1

FoldArrays = dict[str, np.ndarray]
"""What `save_trials` saved of one fold: each arm's edit, and the two probes that read belief."""


def run(job: Job, spec: SteerSpec) -> None:
    trials = pd.read_parquet(spec.arms / "trials.parquet")
    if trials.empty:
        return
    size, blocks = block_rows(len(trials)), blocks_of(job.part, block_count(len(trials)))
    pending = {
        block: trials.iloc[block * size : (block + 1) * size]
        for block in blocks
        if not (job.folder / f"{block}.parquet").exists()
    }
    job.note(f"{len(pending)} of {len(blocks)} blocks to do")
    if pending:
        _answer(job, spec, pending)


def _answer(job: Job, spec: SteerSpec, blocks: dict[int, pd.DataFrame]) -> None:
    answerer = Answerer(job, spec.model, spec.decoding)
    prompts = pq.read_table(spec.prompts / FILE)
    scopes = pd.read_parquet(spec.arms / "arms.parquet").tokens

    @cache
    def arrays_of(fold: int) -> FoldArrays:
        with np.load(spec.arms / f"fold{fold}.npz") as file:
            return dict(file)

    # Rows share a steered prefix only if they hold the very same object.
    @cache
    def intervention(fold: int, arm: int) -> Intervention:
        arrays = arrays_of(fold)
        return Intervention(
            layers=(int(arrays["layers"][0]),),
            tokens=scopes[arm],
            vector=torch.from_numpy(arrays["vectors"][arm]),
            gain=float(arrays["gains"][arm]),
            reader=torch.from_numpy(arrays["readers"][arm]),
        )

    def read(block: int) -> Block:
        trials = blocks[block]
        records = prompts.take(trials.example.to_numpy()).to_pylist()
        return records, list(map(intervention, trials.fold, trials.arm))

    rows = sum(map(len, blocks.values()))
    for block, records in answerer.answer_blocks(job, list(blocks), read, rows):
        trials = blocks[block]
        belief, later = _read_beliefs(answerer.lm, *read(block), list(map(arrays_of, trials.fold)))
        written = pd.DataFrame(records, trials.index)[["row", "answer", "cut_off"]]
        job.save(str(block), trials.assign(**written, belief=belief, later_belief=later))
        job.note(f"Saved block {block}")


def _read_beliefs(
    lm: LanguageModel,
    prompts: list[Record],
    interventions: list[Intervention],
    probes: list[FoldArrays],
) -> Float[np.ndarray, "2 row"]:
    """Reads belief at the last prompt token: at the steered layer, and at a later one."""
    layers = sorted({int(layer) for probe in probes for layer in probe["layers"]})
    texts = []
    for prompt, intervention in zip(prompts, interventions, strict=True):
        tokens, length = prompt["token_ids"], prompt["prompt_length"]
        last = np.array([[length - 1, length]])
        texts += [Text(tokens, last), Text(tokens, last, intervention, length)]
    states, beliefs = dict(capture(lm, texts, layers)), np.empty((2, len(prompts)))
    for index, probe in enumerate(probes):
        wanted = [layers.index(layer) for layer in probe["layers"]]
        plain, steered = states[2 * index][0, wanted], states[2 * index + 1][0, wanted]
        # The skip connection carries the change itself, which says nothing of what blocks did.
        steered[1] -= steered[0] - plain[0]
        beliefs[:, index] = expit((steered * probe["weights"]).sum(1) + probe["biases"])
    return beliefs
