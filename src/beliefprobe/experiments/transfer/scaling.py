"""The probe's AUC and chosen depth against the size of the model, on one data set."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from beliefprobe.experiments.transfer.names import SATURATED_FROM
from beliefprobe.experiments.transfer.specs import ProbedModel
from beliefprobe.experiments.transfer.tables import SCALING
from beliefprobe.pipeline.probed_data import read_fold_layers
from beliefprobe.pipeline.result_rows import auc_columns, tabulate
from beliefprobe.pipeline.subsets import cv_splits, read_examples
from beliefprobe.probes.cv_split import CVSplit
from beliefprobe.stats.combined import unpaired_difference
from beliefprobe.stats.intervals import Estimate, columns


@dataclass(frozen=True)
class ScoredModel:
    """A model's size, and its probe's held-out scores and choices of layer."""

    name: str
    parameters: int
    split: CVSplit
    scores: np.ndarray
    depths: np.ndarray
    """For each fold, the share of the model's blocks up to and with the layer that it chose."""

    @classmethod
    def load(cls, model: ProbedModel, primary: str) -> "ScoredModel":
        """Reads what the study's probe found on all rows."""
        selection = model.probed.selection
        split = cv_splits(read_examples(model.probed.examples.folder), primary)["all"]
        if split.status != "ok":
            return cls(model.name, model.parameters, split, np.empty(0), np.empty(0))
        scores = pd.read_parquet(selection / "scores.parquet")["all"].to_numpy()
        layers = np.array(list(read_fold_layers(selection.folder, "all", primary).values()))
        return cls(model.name, model.parameters, split, scores, (layers + 1) / model.layers)


def compare_by_size(models: list[ScoredModel]) -> pd.DataFrame:
    """Builds the table `scaling`."""
    rows = []
    models = sorted(models, key=lambda model: model.parameters)
    for model in models:
        row = {"model": model.name, "parameters": model.parameters}
        row |= auc_columns(model.split, model.scores)
        if model.split.status == "ok":
            depths = model.depths
            row |= columns("depth", Estimate(float(np.median(depths)), depths.min(), depths.max()))
            if reference := _reference(model, models):
                row |= {"against": reference.name, "against_parameters": reference.parameters}
                row |= columns("gain", _gain(model, reference))
        rows.append(row)
    return tabulate(rows, SCALING).astype({"against": "str", "against_parameters": "Int64"})


def _reference(model: ScoredModel, by_size: list[ScoredModel]) -> ScoredModel | None:
    """Picks the smallest model that is past saturation, or else the smallest, of smaller ones."""
    usable = (other for other in by_size if other.split.status == "ok")
    smaller = [other for other in usable if other.parameters < model.parameters]
    saturated = [other for other in smaller if other.parameters >= SATURATED_FROM]
    return next(iter(saturated or smaller), None)


def _gain(model: ScoredModel, reference: ScoredModel) -> Estimate:
    """Subtracts the reference's AUC, paired by row where both have the same rows and labels."""
    first, second = model.split.auc(model.scores), reference.split.auc(reference.scores)
    same_labels = np.array_equal(model.split.labels, reference.split.labels, equal_nan=True)
    if same_labels and np.array_equal(model.split.groups, reference.split.groups):
        return first.minus(second)
    return unpaired_difference(first.interval(), second.interval())
