"""Reads the studied texts with the adapter that was trained on all of them."""

import numpy as np
from safetensors.numpy import save_file

from beliefprobe.core.atomic import writing
from beliefprobe.engine.job import Job
from beliefprobe.experiments.components.states import TUNED, Studied, adapter_folder
from beliefprobe.experiments.finetune.splits import OK
from beliefprobe.experiments.finetune.texts import texts_of
from beliefprobe.lm.capture import capture
from beliefprobe.pipeline.job_model import load_job_model


def run(job: Job) -> None:
    studied = Studied.of(job)
    if studied.status != OK:
        return
    lm = load_job_model(job, adapter_folder(job))
    texts, layers = texts_of(studied.examples), studied.layers
    states = np.empty((len(layers), len(texts), lm.config.hidden_size), np.float32)
    for row, found in job.progress(capture(lm, texts, layers), len(texts)):
        states[:, row] = found[0]
    with writing(job.folder / TUNED) as draft:
        save_file(dict(zip(map(str, layers), states, strict=True)), draft)
