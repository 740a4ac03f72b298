"""The files that say which problem is answered under which arm, and how belief is read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from beliefprobe.core.atomic import write_json, writing
from beliefprobe.engine.job import Job
from beliefprobe.experiments.steering.directions import Vector
from beliefprobe.experiments.steering.fold_probes import FoldProbes, problems_in_subset
from beliefprobe.experiments.steering.specs import TrialsSpec
from beliefprobe.pipeline.probed_data import ProbedData, most_chosen

POSITION = "prompt_end"
"""Where belief is read, as the model has yet to answer."""
START_CLASSES = {"wrong": 0, "correct": 1}


@dataclass(frozen=True)
class Arm:
    """One condition under which problems are answered."""

    protocol: str
    direction: str
    tokens: str
    control: int = 0
    """Which of its kind a control is, from 1."""
    start_class: str = "all"
    dose: float = 0.0

    def applies_to(self, label: int) -> bool:
        """Whether a problem whose stored answer has this label is answered under this arm."""
        return self.start_class == "all" or START_CLASSES[self.start_class] == label


@dataclass(frozen=True)
class Edit:
    """An arm in one fold: h becomes h + (gain + h · reader) vector."""

    vector: Vector
    gain: float
    reader: Vector | None = None


@dataclass(frozen=True)
class FoldEdits:
    """Every arm's edit in one fold, and the layer at which they act."""

    layer: int
    edits: Mapping[Arm, Edit]
    """The same arms in every fold; the first changes nothing."""


def baseline_arm(direction: str, vector: Vector) -> dict[Arm, Edit]:
    """Returns the arm that changes nothing, with its edit."""
    return {Arm("baseline", direction, "last_prompt"): Edit(vector, 0.0)}


def save_no_trials(job: Job, reason: str) -> None:
    """Saves an empty list of trials, and the reason that `effects` will report."""
    job.say(f"Left out: {reason}")
    job.save("trials", pd.DataFrame({"example": [], "fold": [], "arm": []}, dtype=int))
    write_json(job.folder / "status.json", reason)


def save_trials(
    job: Job, spec: TrialsSpec, probes: FoldProbes, by_fold: Mapping[int, FoldEdits]
) -> None:
    """Draws the problems, and saves the arms, the trials and the arrays of each fold."""
    split, problems = probes.data.split, _draw_problems(probes.data, spec.problems, spec.seed)
    arms = list(next(iter(by_fold.values())).edits)
    trials = pd.DataFrame(
        {"example": example, "fold": split.folds[example], "arm": number}
        for example in problems
        for number, arm in enumerate(arms)
        if arm.applies_to(split.labels[example])
    )
    for fold in trials.fold.unique():
        arrays = _edit_arrays([by_fold[fold].edits[arm] for arm in arms])
        arrays |= _belief_probes(probes, by_fold[fold].layer, fold)
        with writing(job.folder / f"fold{fold}.npz") as draft:
            np.savez(draft, allow_pickle=False, **arrays)
    job.save("arms", _describe_arms(arms, [by_fold[fold] for fold in split.fold_numbers]))
    job.save("trials", trials)
    write_json(job.folder / "status.json", "ok")
    job.say(f"{len(arms)} arms on {len(problems)} problems: {len(trials)} answers to write")


def _draw_problems(data: ProbedData, max_problems: int, seed: int) -> list[int]:
    """One sample of each. A fold's problems are neighbours, as they can share a steered prefix."""
    distinct = problems_in_subset(data).drop_duplicates(["prompt", "context"]).index
    drawn = np.random.default_rng(seed).permutation(distinct)[:max_problems]
    return sorted(drawn, key=lambda example: (data.split.folds[example], example))


def _describe_arms(arms: Sequence[Arm], folds: Sequence[FoldEdits]) -> pd.DataFrame:
    table = pd.DataFrame(map(vars, arms)).drop(columns="dose")
    layers = [fold.layer for fold in folds]
    gains = np.array([[fold.edits[arm].gain for arm in arms] for fold in folds])
    return table.assign(
        layer=most_chosen(layers),
        fold_layers=" ".join(map(str, layers)),
        alpha=np.where(table.protocol == "erase", np.nan, gains.mean(0)),
    )


def _edit_arrays(edits: Sequence[Edit]) -> dict[str, np.ndarray]:
    readers = [np.zeros_like(edit.vector) if edit.reader is None else edit.reader for edit in edits]
    return {
        "vectors": np.array([edit.vector for edit in edits], np.float32),
        "gains": np.array([edit.gain for edit in edits]),
        "readers": np.array(readers, np.float32),
    }


def _belief_probes(probes: FoldProbes, layer: int, fold: int) -> dict[str, np.ndarray]:
    """At the steered layer and at a later one. A probe that cannot be had is NaN."""
    later = [stored for stored in probes.data.store.layers if stored > layer]
    layers = [layer, later[len(later) // 2] if later else layer]
    weights, biases = np.full((2, probes.states(layer).shape[1]), np.nan), np.full(2, np.nan)
    if probes.data.split.status == "ok":
        for index, probed_layer in enumerate(layers if later else [layer]):
            probe = probes.fit("logistic", probed_layer, fold)
            weights[index] = probe.weights[0]
            biases[index] = probe.biases[0] - weights[index] @ probe.centre
    return {"layers": np.array(layers), "weights": weights, "biases": biases}
