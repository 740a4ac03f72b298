"""Fits each fold's erasers on the other folds, as arms for the model to answer under."""

import numpy as np

from beliefprobe.engine.job import Job
from beliefprobe.experiments.erasure.maps import LEARNED, fit_eraser
from beliefprobe.experiments.steering.directions_data import ProbedData
from beliefprobe.experiments.steering.trials import (
    Arm,
    Edit,
    FoldEdits,
    baseline,
    save_no_trials,
    save_trials,
)


def run(job: Job) -> None:
    data = ProbedData(job.inputs["target"], "prompt_end", job.settings)
    if data.design.status != "ok":
        save_no_trials(job, data.design.status)
    else:
        save_trials(job, data, {fold: _edits(job, data, fold) for fold in data.folds})


def _edits(job: Job, data: ProbedData, fold: int) -> FoldEdits:
    settings, layer = job.settings, data.layer(fold)
    training, rng = data.training(layer, fold), np.random.default_rng([settings["seed"], fold])
    edits = baseline(LEARNED[0], np.zeros(training.features.shape[1]))
    controls = [("random", number + 1) for number in range(settings["controls"])]
    for kind, control in [*((kind, 0) for kind in LEARNED), *controls]:
        eraser = fit_eraser(kind, training.features, training.labels, rng)
        edit = Edit(eraser.vector, float(eraser.centre @ eraser.reader), -eraser.reader)
        edits[Arm("erase", kind, settings["tokens"], control)] = edit
    return FoldEdits(layer, edits)
