"""The files that say which problem is answered under which change, and how belief is read."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from beliefprobe.core.atomic import write_json, writing
from beliefprobe.engine.job import Job
from beliefprobe.experiments.steering.directions import Vector
from beliefprobe.experiments.steering.fold_probes import FoldProbes, problems_in_subset
from beliefprobe.pipeline.probed_data import ProbedData, most_chosen

START_CLASSES = {"wrong": 0, "correct": 1}


@dataclass(frozen=True)
class Arm:
    protocol: str
    direction: str
    tokens: str
    control: int = 0
    """Which of its kind a control is, from 1."""
    start_class: str = "all"
    dose: float = 0.0


@dataclass(frozen=True)
class Edit:
    """An arm in one fold: h becomes h + (gain + h · reader) vector."""

    vector: Vector
    gain: float
    reader: Vector | None = None


@dataclass(frozen=True)
class FoldEdits:
    layer: int
    edits: Mapping[Arm, Edit]
    """The same arms in every fold; the first changes nothing."""


def baseline(direction: str, vector: Vector) -> dict[Arm, Edit]:
    return {Arm("baseline", direction, "last_prompt"): Edit(vector, 0.0)}


def save_no_trials(job: Job, reason: str) -> None:
    job.say(f"Left out: {reason}")
    job.save("trials", pd.DataFrame({"example": [], "fold": [], "arm": []}, dtype=int))
    write_json(job.folder / "status.json", reason)


def save_trials(job: Job, probes: FoldProbes, by_fold: Mapping[int, FoldEdits]) -> None:
    data = probes.data
    problems = _draw_problems(data, job.settings["problems"], job.settings["seed"])
    arms = list(next(iter(by_fold.values())).edits)
    trials = pd.DataFrame(
        {"example": example, "fold": data.split.folds[example], "arm": number}
        for example in problems
        for number, arm in enumerate(arms)
        if arm.start_class == "all" or START_CLASSES[arm.start_class] == data.split.labels[example]
    )
    folds = [by_fold[fold] for fold in data.split.fold_numbers]
    layers = [each.layer for each in folds]
    table = pd.DataFrame(map(vars, arms)).assign(
        layer=most_chosen(layers), fold_layers=" ".join(map(str, layers))
    )
    gains = np.array([[each.edits[arm].gain for arm in arms] for each in folds])
    table["alpha"] = np.where(table.protocol == "erase", np.nan, gains.mean(0))
    for fold in trials.fold.unique():
        edits = [by_fold[fold].edits[arm] for arm in arms]
        readers = [0 * each.vector if each.reader is None else each.reader for each in edits]
        arrays = _belief_probes(probes, by_fold[fold].layer, fold) | {
            "vectors": np.array([each.vector for each in edits], np.float32),
            "gains": np.array([each.gain for each in edits]),
            "readers": np.array(readers, np.float32),
        }
        with writing(job.folder / f"fold{fold}.npz") as draft:
            np.savez(draft, allow_pickle=False, **arrays)
    job.save("arms", table.drop(columns="dose"))
    job.save("trials", trials)
    write_json(job.folder / "status.json", "ok")
    job.say(f"{len(arms)} arms on {len(problems)} problems: {len(trials)} answers to write")


def _draw_problems(data: ProbedData, most: int, seed: int) -> list[int]:
    """One sample of each. A fold's problems are neighbours, as they can share a steered prefix."""
    distinct = problems_in_subset(data).drop_duplicates(["prompt", "context"]).index
    drawn = np.random.default_rng(seed).permutation(distinct)[:most]
    return sorted(drawn, key=lambda example: (data.split.folds[example], example))


def _belief_probes(probes: FoldProbes, layer: int, fold: int) -> dict[str, np.ndarray]:
    """At the steered layer and at a later one. A probe that cannot be had is NaN."""
    later = [each for each in probes.data.store.layers if each > layer]
    layers = [layer, later[len(later) // 2] if later else layer]
    weights, biases = np.full((2, probes.states(layer).shape[1]), np.nan), np.full(2, np.nan)
    if probes.data.split.status == "ok":
        for index, each in enumerate(dict.fromkeys(layers)):
            probe = probes.fit("logistic", each, fold)
            weights[index] = probe.weights[0]
            biases[index] = probe.biases[0] - weights[index] @ probe.centre
    return {"layers": np.array(layers), "weights": weights, "biases": biases}
