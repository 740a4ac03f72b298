"""Several data sets of one model as one table, in which a question has one fold throughout."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from beliefprobe.data.folds import assign_folds, link_across_sets
from beliefprobe.pipeline.probed_data import ProbedData, read_texts
from beliefprobe.probes.cv_split import CVSplit

Folders = Mapping[str, Path]


class Stack:
    def __init__(self, datasets: Mapping[str, ProbedData]) -> None:
        self.datasets = datasets
        splits = [each.split for each in datasets.values()]
        self.owners = np.repeat(list(datasets), [len(each.folds) for each in splits])
        self.split = CVSplit(
            np.concatenate([each.labels for each in splits]),
            np.concatenate([each.folds for each in splits]),
            np.concatenate([each.groups for each in splits]),
        )

    @classmethod
    def load(
        cls, sets: Mapping[str, Folders], positions: Mapping[str, str], settings: Mapping[str, Any]
    ) -> "Stack":
        linking = ("given_group", "context")
        tables = {name: read_texts(sets[name]["examples"], *linking) for name in positions}
        joined = pd.concat(tables)
        joined["group"] = link_across_sets(joined, joined.index.get_level_values(0).tolist())
        joined["fold"] = assign_folds(joined.group.tolist(), settings["seed"])
        datasets = {}
        for name, table in tables.items():
            examples, folders = joined.loc[name], sets[name]
            # With other folds, the probe chose its layers on rows that are now tested.
            selection = folders["selection"] if (examples.fold == table.fold).all() else None
            data = ProbedData.load(examples, folders["store"], selection, positions[name])
            datasets[name] = data.sample(settings["rows"], settings["seed"])
        return cls(datasets)

    def trained_on(self, name: str) -> CVSplit:
        return self.split.only(self.owners == name)

    def read(self, layer: int) -> np.ndarray:
        filled = (each for each in self.datasets.values() if len(each.examples))
        return np.concatenate([each.states(layer) for each in filled])
