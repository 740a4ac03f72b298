"""Predicts the tested texts' scores with one vector at a time projected out of their tokens."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd
from jaxtyping import Float
from safetensors.torch import load_file
from torch import Tensor

from beliefprobe.engine.job import Job
from beliefprobe.experiments.components.removal_arms import VECTORS
from beliefprobe.experiments.components.states import adapter_folder
from beliefprobe.experiments.finetune.splits import read_examples
from beliefprobe.experiments.finetune.texts import texts_of
from beliefprobe.lm.adapter import base_of
from beliefprobe.lm.capture import Text
from beliefprobe.lm.intervene import Intervention
from beliefprobe.lm.regressor import Head, predict
from beliefprobe.pipeline.job_model import load_job_model


def run(job: Job) -> None:
    found, adapter = job.inputs["components"], adapter_folder(job)
    if not (found / VECTORS).exists():
        return
    tested = pd.read_parquet(found / "tested.parquet")
    layer = int(pd.read_parquet(found / "components.parquet").layer[0])
    examples = read_examples(job.inputs["examples"]).iloc[tested.row]
    lm, head = load_job_model(job, adapter if base_of(adapter) else None), Head.load(adapter)
    texts, arms = texts_of(examples), [None, *load_file(found / VECTORS)["vectors"].unbind(1)]
    for arm, vectors in enumerate(job.progress(arms, len(arms))):
        if not (job.folder / f"arm{arm}.parquet").exists():
            edited = texts if vectors is None else without(texts, layer, vectors, list(tested.fold))
            errors = predict(lm, head, edited) - examples.score.to_numpy()
            job.save(f"arm{arm}", tested.assign(arm=arm, error=errors))


def without(
    texts: Sequence[Text], layer: int, vectors: Float[Tensor, "fold hidden"], folds: Sequence[int]
) -> list[Text]:
    """From the first pooled token on: editing the attention sink would break the model outright."""
    edits = [
        Intervention.project_out((layer,), "generated", vector) if vector.any() else None
        for vector in vectors
    ]
    return [
        replace(text, intervention=edits[fold], prompt_length=int(text.spans[0, 0]) + 1)
        for text, fold in zip(texts, folds, strict=True)
    ]
