"""Predicts the tested texts' scores with one vector at a time projected out of their tokens."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd
from jaxtyping import Float
from safetensors.torch import load_file
from torch import Tensor

from beliefprobe.engine.job import Job
from beliefprobe.experiments.components.removal_arms import VECTORS
from beliefprobe.experiments.components.specs import RemovalSpec
from beliefprobe.experiments.components.states import adapter_folder
from beliefprobe.experiments.finetune.splits import read_scored_examples
from beliefprobe.experiments.finetune.texts import texts_of
from beliefprobe.lm.adapter import base_of
from beliefprobe.lm.capture import Text
from beliefprobe.lm.intervene import Intervention
from beliefprobe.lm.regressor import Head, predict
from beliefprobe.pipeline.job_model import load_job_model


def run(job: Job, spec: RemovalSpec) -> None:
    """Saves each arm's errors, unless there are no clusters. Arm 0 removes nothing."""
    if not (spec.components / VECTORS).exists():
        return
    tested = pd.read_parquet(spec.components / "tested.parquet")
    layer = int(pd.read_parquet(spec.components / "components.parquet").layer[0])
    examples = read_scored_examples(spec.examples).iloc[tested.row]
    adapter = adapter_folder(spec.adapter)
    # With no epochs the folder holds only a head.
    lm = load_job_model(job, spec.model, adapter if base_of(adapter) else None)
    head, texts, folds = Head.load(adapter), texts_of(examples), list(tested.fold)
    arms = [None, *load_file(spec.components / VECTORS)["vectors"].unbind(1)]
    for arm, vectors in enumerate(job.progress(arms, len(arms))):
        if not (job.folder / f"arm{arm}.parquet").exists():
            edited = texts if vectors is None else with_removal(texts, layer, vectors, folds)
            errors = predict(lm, head, edited) - examples.score.to_numpy()
            job.save(f"arm{arm}", tested.assign(arm=arm, error=errors))


def with_removal(
    texts: Sequence[Text], layer: int, vectors: Float[Tensor, "fold hidden"], folds: Sequence[int]
) -> list[Text]:
    """Returns the texts, each with an intervention that projects out its fold's vector.

    That starts at the first pooled token, as editing the attention sink would break the model.
    """
    edits = [
        Intervention.project_out((layer,), "generated", vector) if vector.any() else None
        for vector in vectors
    ]
    return [
        replace(text, intervention=edits[fold], prompt_length=int(text.spans[0, 0]) + 1)
        for text, fold in zip(texts, folds, strict=True)
    ]
