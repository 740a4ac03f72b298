"""Several data sets of one model as one table, in which a question has one fold throughout."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from beliefprobe.data.folds import assign_folds, link_across_sets
from beliefprobe.experiments.transfer.specs import ProbedDataset
from beliefprobe.pipeline.probed_data import ProbedData, States, read_texts
from beliefprobe.probes.cv_split import CVSplit


class Stack:
    """The rows of several data sets, one set after the other."""

    def __init__(self, datasets: Mapping[str, ProbedData]) -> None:
        self.datasets = datasets
        splits = [data.split for data in datasets.values()]
        self.dataset_of_row = np.repeat(list(datasets), [len(split.folds) for split in splits])
        self.split = CVSplit(
            np.concatenate([split.labels for split in splits]),
            np.concatenate([split.folds for split in splits]),
            np.concatenate([split.groups for split in splits]),
        )

    @classmethod
    def load(cls, members: Sequence[ProbedDataset], max_rows: int, seed: int) -> "Stack":
        """Assigns folds over all the sets together, and samples at most `max_rows` of each."""
        tables = {
            member.name: read_texts(member.probed.examples.folder, "given_group", "context")
            for member in members
        }
        joined = pd.concat(tables)
        joined["group"] = link_across_sets(joined, joined.index.get_level_values(0).tolist())
        joined["fold"] = assign_folds(joined.group.tolist(), seed)
        datasets = {}
        for member in members:
            examples, probed = joined.loc[member.name], member.probed
            # With other folds, the probe chose its layers on rows that are now tested.
            has_same_folds = (examples.fold == tables[member.name].fold).all()
            selection = probed.selection.folder if has_same_folds else None
            data = ProbedData.load(examples, probed.store.folder, selection, member.position)
            datasets[member.name] = data.sample(max_rows, seed)
        return cls(datasets)

    def rows_of(self, name: str) -> np.ndarray:
        """Returns the mask of one data set's rows."""
        return self.dataset_of_row == name

    def trained_on(self, name: str) -> CVSplit:
        """Returns the split of all rows in which only this data set's have labels."""
        return self.split.only(self.rows_of(name))

    def states(self, layer: int) -> States:
        """Reads all rows' states at one layer."""
        filled = (data for data in self.datasets.values() if len(data.examples))
        return np.concatenate([data.states(layer) for data in filled])
