"""The probe's AUC and chosen depth against the size of the model, on one data set."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from beliefprobe.engine.job import Job
from beliefprobe.experiments.transfer.names import SATURATED_FROM
from beliefprobe.pipeline.probed_data import read_fold_layers
from beliefprobe.pipeline.result_rows import Row, auc_columns, tabulate, with_interval
from beliefprobe.pipeline.subsets import cv_splits, read_examples
from beliefprobe.probes.cv_split import CVSplit
from beliefprobe.stats.combined import unpaired_difference
from beliefprobe.stats.intervals import Estimate, columns

COLUMNS = [
    *("model", "parameters", "probe", *with_interval("auc", "depth")),
    *("against", "against_parameters", *with_interval("gain")),
]


@dataclass(frozen=True)
class Sized:
    model: str
    parameters: int
    split: CVSplit
    scores: np.ndarray
    depths: np.ndarray
    """For each fold, the share of the model's blocks up to and with the layer that it chose."""


def scaling(job: Job) -> pd.DataFrame:
    models = [
        _load(job.inputs["models"][model], job.settings["primary"], model, parameters, layers)
        for model, parameters, layers in job.settings["sizes"]
    ]
    return by_size(models).assign(probe=job.settings["probe"])


def by_size(models: list[Sized]) -> pd.DataFrame:
    """A model is set against the smallest that is past saturation, or else the smallest of all."""
    rows: list[Row] = []
    models = sorted(models, key=lambda each: each.parameters)
    for own in models:
        rows.append({"model": own.model, "parameters": own.parameters})
        rows[-1] |= auc_columns(own.split, own.scores)
        if own.split.status != "ok":
            continue
        depth = Estimate(float(np.median(own.depths)), own.depths.min(), own.depths.max())
        rows[-1] |= columns("depth", depth)
        if smaller := [
            e for e in models if e.parameters < own.parameters and e.split.status == "ok"
        ]:
            rival = next((e for e in smaller if e.parameters >= SATURATED_FROM), smaller[0])
            rows[-1] |= {"against": rival.model, "against_parameters": rival.parameters}
            rows[-1] |= columns("gain", _gain(own, rival))
    return tabulate(rows, COLUMNS).astype({"against": "str", "against_parameters": "Int64"})


def _gain(own: Sized, rival: Sized) -> Estimate:
    """Paired where both have the same rows and labels."""
    first, second = own.split.auc(own.scores), rival.split.auc(rival.scores)
    if np.array_equal(own.split.labels, rival.split.labels, equal_nan=True) and np.array_equal(
        own.split.groups, rival.split.groups
    ):
        return first.minus(second)
    return unpaired_difference(first.interval(), second.interval())


def _load(folders: dict[str, Path], primary: str, model: str, size: int, layers: int) -> Sized:
    split = cv_splits(read_examples(folders["examples"]), primary)["all"]
    if split.status != "ok":
        return Sized(model, size, split, np.empty(0), np.empty(0))
    scores = pd.read_parquet(folders["selection"] / "scores.parquet")["all"].to_numpy()
    chosen = np.array([*read_fold_layers(folders["selection"], "all", primary).values()])
    return Sized(model, size, split, scores, (chosen + 1) / layers)
