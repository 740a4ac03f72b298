"""Fits each fold's erasers on the other folds, as arms for the model to answer under."""

import numpy as np

from beliefprobe.engine.job import Job
from beliefprobe.experiments.erasure.maps import LEARNED, fit_eraser
from beliefprobe.experiments.erasure.specs import ErasureArmsSpec
from beliefprobe.experiments.steering.fold_probes import FoldProbes, load_problems
from beliefprobe.experiments.steering.trials import (
    POSITION,
    Arm,
    Edit,
    FoldEdits,
    baseline_arm,
    save_no_trials,
    save_trials,
)


def run(job: Job, spec: ErasureArmsSpec) -> None:
    data = load_problems(spec.target, POSITION, spec.subset)
    if data.split.status != "ok":
        save_no_trials(job, data.split.status)
        return
    probes = FoldProbes(data, spec.grids)
    edits = {fold: _fold_edits(spec, probes, fold) for fold in data.split.fold_numbers}
    save_trials(job, spec, probes, edits)


def _fold_edits(spec: ErasureArmsSpec, probes: FoldProbes, fold: int) -> FoldEdits:
    layer = probes.data.layer_of(fold)
    training, rng = probes.training(layer, fold), np.random.default_rng([spec.seed, fold])
    learned = [Arm("erase", kind, spec.tokens) for kind in LEARNED]
    controls = [Arm("erase", "random", spec.tokens, index + 1) for index in range(spec.controls)]
    edits = baseline_arm(LEARNED[0], np.zeros(training.features.shape[1]))
    for arm in [*learned, *controls]:
        eraser = fit_eraser(arm.direction, training.features, training.labels, rng)
        edits[arm] = Edit(eraser.vector, float(eraser.centre @ eraser.reader), -eraser.reader)
    return FoldEdits(layer, edits)
