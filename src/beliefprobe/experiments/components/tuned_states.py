"""Reads the studied texts with the adapter that was trained on all of them."""

import numpy as np
from safetensors.numpy import save_file

from beliefprobe.core.atomic import writing
from beliefprobe.engine.job import Job
from beliefprobe.experiments.components.specs import TunedStatesSpec
from beliefprobe.experiments.components.states import TUNED_STATES, Sample, adapter_folder
from beliefprobe.experiments.finetune.splits import OK
from beliefprobe.experiments.finetune.texts import texts_of
from beliefprobe.lm.capture import capture
from beliefprobe.pipeline.job_model import load_job_model


def run(job: Job, spec: TunedStatesSpec) -> None:
    """Saves the sample's states by layer, unless there is nothing to study."""
    sample = Sample.draw(spec.sample)
    if sample.status != OK:
        return
    lm = load_job_model(job, spec.model, adapter_folder(spec.sample.adapter))
    texts, layers = texts_of(sample.examples), sample.layers
    states = np.empty((len(layers), len(texts), lm.config.hidden_size), np.float32)
    for row, by_position in job.progress(capture(lm, texts, layers), len(texts)):
        states[:, row] = by_position[0]
    with writing(job.folder / TUNED_STATES) as draft:
        save_file(dict(zip(map(str, layers), states, strict=True)), draft)
