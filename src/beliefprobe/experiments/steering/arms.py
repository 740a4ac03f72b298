"""Fits each fold's directions and strengths on the other folds, and lists the arms."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from safetensors.numpy import save

from beliefprobe.core.atomic import writing
from beliefprobe.engine.job import Job
from beliefprobe.experiments.steering.directions import (
    Vector,
    alpha_unit,
    control_directions,
    flipping_shift,
    mean_difference,
    normalised,
)
from beliefprobe.experiments.steering.fold_probes import (
    LINEAR,
    FoldProbes,
    load_problems,
    problems_in_subset,
    with_folds_of,
)
from beliefprobe.experiments.steering.trials import (
    Arm,
    Edit,
    FoldEdits,
    baseline,
    save_no_trials,
    save_trials,
)

FORMAT_VERSION = 1


def run(job: Job) -> None:
    settings, given = job.settings, job.settings["vector"]

    def load(name: str, position: str) -> FoldProbes:
        folders = job.inputs[name]
        paths = folders["examples"], folders["store"], folders["selection"]
        data = load_problems(*paths, position, settings["subset"])
        return FoldProbes(data, settings["grids"])

    source = target = load("target", "prompt_end")
    if "source" in job.inputs:
        source = load("source", settings["source_position"])
        target = FoldProbes(with_folds_of(source.data, target.data), settings["grids"])
    folds = target.data.split.fold_numbers
    enough = len(folds) > 1 if given else source.data.split.status == "ok"
    if not enough or problems_in_subset(target.data).empty:
        status = (target if enough else source).data.split.status
        save_no_trials(job, status)
        _export(job, {}, {"status": status})
        return
    vectors: dict[str, Vector] = {}
    by_fold, about = {}, {}
    for fold in [None, *folds]:
        layer = given["layer"] if given else source.data.layer_of(fold)
        unit = alpha_unit(source.states(layer)[source.data.split.folds != fold])
        learned = _learned(source, layer, fold, settings)
        directions = {(name, 0): vector for name, vector in learned.items()}
        if fold is not None:
            seed = [settings["seed"], fold]
            directions |= control_directions(list(learned.values()), settings["controls"], seed)
        steps = {name: unit * vector for name, vector in directions.items()}
        prefix = "" if fold is None else f"fold{fold}."
        vectors |= {f"{prefix}{name}{number or ''}": v for (name, number), v in steps.items()}
        about[f"{prefix}layer"] = layer
        if fold is not None:
            flips = {} if given else _flip_lengths(source, layer, fold)
            alphas = {start: length / unit for start, length in flips.items()}
            by_fold[fold] = FoldEdits(layer, _edits(steps, alphas, settings))
    save_trials(job, target, by_fold)
    _export(job, vectors, about)


def _learned(
    probes: FoldProbes, layer: int, fold: int | None, settings: dict[str, Any]
) -> dict[str, Vector]:
    if settings["vector"]:
        return {"file": normalised(np.array(settings["vector"]["values"]))}
    training = probes.training(layer, fold)
    return {
        name: normalised(
            probes.fit(name, layer, fold).weights[0]
            if name in LINEAR
            else mean_difference(training.features, training.labels)
        )
        for name in settings["directions"]
    }


def _flip_lengths(probes: FoldProbes, layer: int, fold: int) -> dict[str, float]:
    """For each start class, the signed distance along the logistic normal that flips belief."""
    probe, training = probes.fit("logistic", layer, fold), probes.training(layer, fold)
    logits, slope = probe(training.features)[0], float(np.linalg.norm(probe.weights)) or np.inf
    return {
        "wrong": flipping_shift(logits[~training.labels]) / slope,
        "correct": -flipping_shift(-logits[training.labels]) / slope,
    }


def _edits(
    steps: Mapping[tuple[str, int], Vector], flips: Mapping[str, float], settings: dict[str, Any]
) -> dict[Arm, Edit]:
    (first, _), vector = next(iter(steps.items()))
    edits, alphas = baseline(first, vector), settings["alphas"]
    for tokens in settings["flip"]:
        for start, alpha in flips.items():
            for (name, control), step in steps.items():
                edits[Arm("flip", name, tokens, control, start)] = Edit(step, alpha)
    for alpha in alphas:
        for (name, control), step in steps.items():
            edits[Arm("dose", name, settings["tokens"], control, dose=alpha)] = Edit(step, alpha)
    return edits


def _export(job: Job, vectors: Mapping[str, Vector], about: Mapping[str, Any]) -> None:
    tensors = {name: vector.astype(np.float32) for name, vector in vectors.items()}
    metadata = {key: str(each) for key, each in {"format_version": FORMAT_VERSION, **about}.items()}
    with writing(job.folder / "vectors.safetensors") as draft:
        draft.write_bytes(save(tensors, metadata))
