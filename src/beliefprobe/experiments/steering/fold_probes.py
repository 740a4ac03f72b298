"""Linear probes that are fitted without one fold, and the folds of a set that borrows them."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from beliefprobe.data.folds import link_across_sets
from beliefprobe.data.overlap import read_inputs
from beliefprobe.pipeline.probed_data import ProbedData, States
from beliefprobe.pipeline.specs import Grid, ProbedInputs
from beliefprobe.pipeline.subsets import read_examples
from beliefprobe.probes import logistic, pls
from beliefprobe.probes.base import Linear, Training, settings_of
from beliefprobe.probes.nested import validate

LINEAR = {"logistic": logistic, "pls": pls}


class FoldProbes:
    """Fits linear probes on one data set, and reads each layer once.

    A `fold` is the one held out. None holds out nothing, for a vector to take away.
    """

    def __init__(self, data: ProbedData, grids: Mapping[str, Grid]) -> None:
        self.data = data
        self.grids = {name: settings_of(dict(grid)) for name, grid in grids.items()}
        self._states: dict[int, States] = {}
        self._inner_aucs: dict[tuple[str, int], np.ndarray] = {}

    def states(self, layer: int) -> States:
        """Returns all rows' states. The array is shared, and must not be changed."""
        if layer not in self._states:
            self._states[layer] = self.data.states(layer)
        return self._states[layer]

    def training(self, layer: int, fold: int | None) -> Training:
        """Returns the labelled rows of the other folds."""
        split = self.data.split
        rows = split.labelled & (split.folds != fold)
        return Training(self.states(layer)[rows], split.correct[rows], split.groups[rows])

    def fit(self, name: str, layer: int, fold: int | None) -> Linear:
        """Fits a probe on the other folds, at the setting that they favour."""
        module, grid, split = LINEAR[name], self.grids[name], self.data.split
        if (name, layer) not in self._inner_aucs:
            validated = validate(module.score, grid, self.states(layer), split)
            self._inner_aucs[name, layer] = validated.inner
        inner = self._inner_aucs[name, layer]
        aucs = inner.mean(0) if fold is None else inner[split.fold_numbers.index(fold)]
        return module.fit(self.training(layer, fold), [grid[aucs.argmax()]])


def load_problems(inputs: ProbedInputs, position: str, subset: str) -> ProbedData:
    """Opens a data set with the columns that tell its problems apart."""
    table = read_examples(inputs.examples.folder, "prompt", "context", "given_group", "sample")
    return ProbedData.load(table, inputs.store.folder, inputs.selection.folder, position, subset)


def problems_in_subset(data: ProbedData) -> pd.DataFrame:
    """Returns the subset's examples, with or without a label."""
    examples = data.examples
    return examples[examples[data.subset]] if data.subset in examples else examples


def with_folds_of(source: ProbedData, target: ProbedData) -> ProbedData:
    """Returns `target` with each problem in the fold that `source` has it in.

    No problem is then steered by a direction that was fitted on its own answers.
    """
    source_folds = np.array(source.split.fold_numbers)
    folds = source_folds[target.split.folds % len(source_folds)]
    both, count = pd.concat([target.examples, source.examples]), len(target.examples)
    linked = link_across_sets(both, ["target"] * count + ["source"] * len(source.examples))
    inputs = read_inputs(both.prompt.tolist(), both.context.tolist())
    digests = [model_input.whole.digest.hex() for model_input in inputs]
    # Joined groups may span folds of the source, so the closer match decides.
    for names in (linked, both.group.tolist(), digests):
        fold_of = dict(zip(names[count:], source.split.folds, strict=True))
        so_far = zip(names[:count], folds, strict=True)
        folds = np.array([fold_of.get(name, fold) for name, fold in so_far])
    return replace(target, split=replace(target.split, folds=folds), selection=None)
