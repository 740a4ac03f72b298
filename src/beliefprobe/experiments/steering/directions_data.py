"""A data set as the causal experiments read it: labels, folds, states and each fold's layer."""

from dataclasses import replace
from pathlib import Path
from statistics import mode
from typing import Any

import numpy as np
import pandas as pd

from beliefprobe.core.store import NAME, Store
from beliefprobe.data.folds import link_across_sets
from beliefprobe.data.overlap import read_inputs
from beliefprobe.pipeline.subsets import designs, read_examples
from beliefprobe.probes import logistic, pls
from beliefprobe.probes.base import Linear, Training, settings_of
from beliefprobe.probes.nested import validate

LINEAR = {"logistic": logistic, "pls": pls}


class ProbedData:
    """A `fold` is the one held out. None holds out nothing, for a vector to take away."""

    def __init__(self, folders: dict[str, Path], position: str, settings: dict[str, Any]) -> None:
        columns = ("prompt", "context", "given_group", "sample")
        self.examples = read_examples(folders["examples"], *columns)
        self.store, self.position = Store(folders["store"] / NAME), position
        self.grids = {name: settings_of(dict(grid)) for name, grid in settings["grids"].items()}
        subset = settings["subset"]
        self.design = designs(self.examples, position)[subset]
        self.in_subset = self.examples.get(subset, pd.Series(True, self.examples.index))
        self.layers: dict[int, int] = {}
        if self.design.status == "ok":
            choices = pd.read_parquet(folders["selection"] / "choices.parquet")
            chosen = choices[(choices.subset == subset) & (choices.position == position)]
            self.layers = dict(zip(chosen.fold, chosen.layer, strict=True))
        self._states: dict[int, np.ndarray] = {}
        self._inner: dict[tuple[str, int], np.ndarray] = {}

    @property
    def folds(self) -> list[int]:
        return np.unique(self.design.folds).tolist()

    def layer(self, fold: int | None) -> int:
        return mode(self.layers.values()) if fold is None else self.layers[fold]

    def states(self, layer: int) -> np.ndarray:
        if layer not in self._states:
            self._states[layer] = np.nan_to_num(self.store.read(self.position, layer))
        return self._states[layer]

    def training(self, layer: int, fold: int | None) -> Training:
        rows = self.design.labelled & (self.design.folds != fold)
        design = self.design
        return Training(self.states(layer)[rows], design.correct[rows], design.groups[rows])

    def probe(self, name: str, layer: int, fold: int | None) -> Linear:
        """Fitted on the other folds, at the setting that they favour."""
        module, grid = LINEAR[name], self.grids[name]
        if (name, layer) not in self._inner:
            validated = validate(module.score, grid, self.states(layer), self.design)
            self._inner[name, layer] = validated.inner
        inner = self._inner[name, layer]
        aucs = inner.mean(0) if fold is None else inner[self.folds.index(fold)]
        return module.fit(self.training(layer, fold), [grid[aucs.argmax()]])

    def take_folds_of(self, other: "ProbedData") -> None:
        """So that no problem is steered by a direction that was fitted on its own answers."""
        folds = np.array(other.folds)[self.design.folds % len(other.folds)]
        both, count = pd.concat([self.examples, other.examples]), len(self.examples)
        linked = link_across_sets(both, ["own"] * count + ["other"] * len(other.examples))
        inputs = read_inputs(both.prompt.tolist(), both.context.tolist())
        # Joined groups may span folds of the other set, so the closer match decides.
        for names in (linked, both.group.tolist(), [one.whole.digest.hex() for one in inputs]):
            fold_of = dict(zip(names[count:], other.design.folds, strict=True))
            folds = np.array([fold_of.get(*row) for row in zip(names[:count], folds, strict=True)])
        self.design = replace(self.design, folds=folds)
