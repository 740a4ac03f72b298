"""Fits each fold's erasers on the other folds, as arms for the model to answer under."""

import numpy as np

from beliefprobe.engine.job import Job
from beliefprobe.experiments.erasure.maps import LEARNED, fit_eraser
from beliefprobe.experiments.steering.fold_probes import FoldProbes, load_problems
from beliefprobe.experiments.steering.trials import (
    Arm,
    Edit,
    FoldEdits,
    baseline,
    save_no_trials,
    save_trials,
)


def run(job: Job) -> None:
    settings, folders = job.settings, job.inputs["target"]
    paths = folders["examples"], folders["store"], folders["selection"]
    data = load_problems(*paths, "prompt_end", settings["subset"])
    if data.split.status != "ok":
        save_no_trials(job, data.split.status)
    else:
        probes = FoldProbes(data, settings["grids"])
        edits = {fold: _edits(job, probes, fold) for fold in data.split.fold_numbers}
        save_trials(job, probes, edits)


def _edits(job: Job, probes: FoldProbes, fold: int) -> FoldEdits:
    settings, layer = job.settings, probes.data.layer_of(fold)
    training, rng = probes.training(layer, fold), np.random.default_rng([settings["seed"], fold])
    edits = baseline(LEARNED[0], np.zeros(training.features.shape[1]))
    controls = [("random", number + 1) for number in range(settings["controls"])]
    for kind, control in [*((kind, 0) for kind in LEARNED), *controls]:
        eraser = fit_eraser(kind, training.features, training.labels, rng)
        edit = Edit(eraser.vector, float(eraser.centre @ eraser.reader), -eraser.reader)
        edits[Arm("erase", kind, settings["tokens"], control)] = edit
    return FoldEdits(layer, edits)
