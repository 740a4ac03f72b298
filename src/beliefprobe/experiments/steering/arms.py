"""Fits each fold's directions and strengths on the other folds, and lists the arms."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from safetensors.numpy import save

from beliefprobe.core.atomic import writing
from beliefprobe.engine.job import Job
from beliefprobe.experiments.steering.directions import (
    Vector,
    alpha_unit,
    control_directions,
    flipping_shift,
    normalised,
)
from beliefprobe.experiments.steering.fold_probes import (
    LINEAR,
    FoldProbes,
    load_problems,
    problems_in_subset,
    with_folds_of,
)
from beliefprobe.experiments.steering.specs import ArmsSpec
from beliefprobe.experiments.steering.trials import (
    POSITION,
    Arm,
    Edit,
    FoldEdits,
    baseline_arm,
    save_no_trials,
    save_trials,
)
from beliefprobe.geometry.directions import mean_difference

FORMAT_VERSION = 1


@dataclass(frozen=True)
class FoldVectors:
    """The steering vectors of one fold, each at strength 1."""

    layer: int
    unit: float
    """Their norm."""
    vectors: Mapping[tuple[str, int], Vector]
    """By direction and control number. The learned ones come first, with the number 0."""


def run(job: Job, spec: ArmsSpec) -> None:
    source = target = FoldProbes(load_problems(spec.target, POSITION, spec.subset), spec.grids)
    if spec.source:
        source_data = load_problems(spec.source.probed, spec.source.position, spec.subset)
        source = FoldProbes(source_data, spec.grids)
        target = FoldProbes(with_folds_of(source_data, target.data), spec.grids)
    folds = target.data.split.fold_numbers
    # A given vector needs no labels, only other folds from which to take its unit.
    can_fit = len(folds) > 1 if spec.vector else source.data.split.status == "ok"
    if not can_fit or problems_in_subset(target.data).empty:
        status = (target if can_fit else source).data.split.status
        save_no_trials(job, status)
        _save_vector_file(job, {}, {"status": status})
        return
    fitted = {fold: _fit_vectors(spec, source, fold) for fold in [None, *folds]}
    edits = {fold: _fold_edits(spec, source, fold, fitted[fold]) for fold in folds}
    save_trials(job, spec, target, edits)
    _export(job, fitted)


def _fit_vectors(spec: ArmsSpec, probes: FoldProbes, fold: int | None) -> FoldVectors:
    """The fold None is fitted on all rows. It is only exported, so it needs no controls."""
    layer = spec.vector.layer if spec.vector else probes.data.layer_of(fold)
    unit = alpha_unit(probes.states(layer)[probes.data.split.folds != fold])
    if spec.vector:
        learned = {"file": normalised(np.array(spec.vector.values))}
    else:
        learned = {name: _fit_direction(name, probes, layer, fold) for name in spec.directions}
    directions = {(name, 0): direction for name, direction in learned.items()}
    if fold is not None:
        directions |= control_directions(list(learned.values()), spec.controls, [spec.seed, fold])
    vectors = {name: unit * direction for name, direction in directions.items()}
    return FoldVectors(layer, unit, vectors)


def _fit_direction(name: str, probes: FoldProbes, layer: int, fold: int | None) -> Vector:
    if name in LINEAR:
        return normalised(probes.fit(name, layer, fold).weights[0])
    training = probes.training(layer, fold)
    return normalised(mean_difference(training.features, training.labels))


def _flip_lengths(probes: FoldProbes, layer: int, fold: int) -> dict[str, float]:
    """For each start class, the signed distance along the logistic normal that flips belief."""
    probe, training = probes.fit("logistic", layer, fold), probes.training(layer, fold)
    logits, slope = probe(training.features)[0], float(np.linalg.norm(probe.weights)) or np.inf
    return {
        "wrong": flipping_shift(logits[~training.labels]) / slope,
        "correct": -flipping_shift(-logits[training.labels]) / slope,
    }


def _fold_edits(spec: ArmsSpec, probes: FoldProbes, fold: int, fitted: FoldVectors) -> FoldEdits:
    (first_name, _), first_vector = next(iter(fitted.vectors.items()))
    edits = baseline_arm(first_name, first_vector)
    flip_lengths = {} if spec.vector else _flip_lengths(probes, fitted.layer, fold)
    for tokens in spec.flip:
        for start, length in flip_lengths.items():
            for (name, control), vector in fitted.vectors.items():
                arm = Arm("flip", name, tokens, control, start)
                edits[arm] = Edit(vector, length / fitted.unit)
    for alpha in spec.alphas:
        for (name, control), vector in fitted.vectors.items():
            edits[Arm("dose", name, spec.tokens, control, dose=alpha)] = Edit(vector, alpha)
    return FoldEdits(fitted.layer, edits)


def _export(job: Job, by_fold: Mapping[int | None, FoldVectors]) -> None:
    """Names the vectors as `logistic` or `fold0.random1`, and their layers in the same way."""
    tensors, layers = {}, {}
    for fold, fitted in by_fold.items():
        prefix = "" if fold is None else f"fold{fold}."
        layers[f"{prefix}layer"] = str(fitted.layer)
        for (name, control), vector in fitted.vectors.items():
            tensors[f"{prefix}{name}{control or ''}"] = vector.astype(np.float32)
    _save_vector_file(job, tensors, layers)


def _save_vector_file(job: Job, tensors: dict[str, Vector], metadata: dict[str, str]) -> None:
    with writing(job.folder / "vectors.safetensors") as draft:
        draft.write_bytes(save(tensors, {"format_version": str(FORMAT_VERSION)} | metadata))
