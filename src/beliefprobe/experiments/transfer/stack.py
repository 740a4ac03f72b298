"""Several data sets of one model as one table, in which a question has one fold throughout."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from beliefprobe.data.folds import assign_folds, link_across_sets
from beliefprobe.pipeline.probed_data import Readout, read_texts
from beliefprobe.probes.cv_split import CVSplit

Folders = Mapping[str, Path]


class Stack:
    def __init__(self, readouts: Mapping[str, Readout]) -> None:
        self.readouts = readouts
        designs = [each.design for each in readouts.values()]
        self.owners = np.repeat(list(readouts), [len(each.folds) for each in designs])
        self.design = CVSplit(
            np.concatenate([each.labels for each in designs]),
            np.concatenate([each.folds for each in designs]),
            np.concatenate([each.groups for each in designs]),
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
        readouts = {}
        for name, table in tables.items():
            examples, folders = joined.loc[name], dict(sets[name])
            if (examples.fold != table.fold).any():
                # The probe chose its layers with rows that are now tested.
                del folders["selection"]
            readouts[name] = Readout.of(folders, positions[name], settings, examples)
        return cls(readouts)

    def trained_on(self, name: str) -> CVSplit:
        return self.design.only(self.owners == name)

    def read(self, layer: int) -> np.ndarray:
        filled = (each for each in self.readouts.values() if len(each.examples))
        return np.concatenate([each.read(layer) for each in filled])
