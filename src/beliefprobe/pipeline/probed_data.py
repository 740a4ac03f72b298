"""A data set's labelled rows, their states, and the layer that each fold's training rows chose."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from statistics import median_low, multimode
from typing import Protocol

import numpy as np
import pandas as pd
from jaxtyping import Float, Int

from beliefprobe.config.paper import PAPER_GRID
from beliefprobe.core.store import NAME, Store
from beliefprobe.pipeline.controls import COLUMNS_READ
from beliefprobe.pipeline.subsets import cv_splits, read_examples, sample_rows
from beliefprobe.probes import pls
from beliefprobe.probes.base import Probe, Scores, Setting
from beliefprobe.probes.cv_split import CVSplit, rank_in_class
from beliefprobe.probes.nested import held_out_scores, select, validate

States = Float[np.ndarray, "row hidden"]


class StateSource(Protocol):
    """The part of an activation store that `ProbedData` uses."""

    @property
    def layers(self) -> list[int]:
        """Lists the stored layers."""

    def read(self, position: str, layer: int) -> States:
        """Returns every row's state."""


def read_texts(folder: Path, *more: str) -> pd.DataFrame:
    """Reads an examples table with the columns that the text controls need, and `more`."""
    return read_examples(folder, "id", *COLUMNS_READ, *more)


def read_fold_layers(selection: Path, subset: str, position: str) -> dict[int, int]:
    """Reads the layer that a probe chose for each fold. It is empty where the probe chose none."""
    choices = pd.read_parquet(selection / "choices.parquet")
    if choices.empty:
        return {}
    chosen = choices[(choices.subset == subset) & (choices.position == position)]
    return dict(zip(chosen.fold.tolist(), chosen.layer.tolist(), strict=True))


def most_chosen(layers: Iterable[int]) -> int:
    """Returns the most frequent layer, or the middle one of several that tie."""
    return median_low(multimode(layers))


@dataclass(frozen=True)
class ProbedData:
    """The rows of one analysis, with their labels, folds and states at one position."""

    examples: pd.DataFrame
    """Indexed by their places in the store."""
    split: CVSplit
    store: StateSource
    position: str
    subset: str = "all"
    selection: Path | None = None
    """The folder of a probe's choices of layer, if they were made on these folds."""
    fixed_layers: Mapping[int, int] | None = None
    """A layer for each fold, in place of any choice."""
    seed: int = 0
    """The seed that sampled the rows, which `rng` also starts from."""

    @classmethod
    def load(
        cls,
        examples: Path | pd.DataFrame,
        store: Path,
        selection: Path | None,
        position: str,
        subset: str = "all",
    ) -> "ProbedData":
        """Opens all rows of a data set. Those outside `subset` have no label.

        `examples` is the folder of the examples table, or that table if it has been read.
        """
        table = read_texts(examples) if isinstance(examples, Path) else examples
        split = cv_splits(table, position)[subset]
        return cls(table, split, Store(store / NAME), position, subset, selection)

    def take(self, rows: np.ndarray) -> "ProbedData":
        """Keeps these rows, given as places among the present ones or as a mask."""
        return replace(self, examples=self.examples.iloc[rows], split=self.split.take(rows))

    def sample(self, max_rows: int, seed: int) -> "ProbedData":
        """Keeps at most `max_rows` labelled rows, in a random order."""
        rows = sample_rows(self.examples, self.split.labelled, max_rows, seed)
        return replace(self.take(rows), seed=seed)

    def at_most(self, max_rows: int) -> "ProbedData":
        """Keeps up to half of `max_rows` from each class, so that a rare class stays whole."""
        return self.take(rank_in_class(self.split.correct) <= max_rows // 2)

    def balanced(self, max_rows: int) -> "ProbedData":
        """Keeps equally many rows of each class, and at most `max_rows` in all."""
        correct = self.split.correct
        return self.at_most(min(max_rows, 2 * correct.sum(), 2 * (~correct).sum()))

    def distinct(self) -> "ProbedData":
        """Keeps one row of a prompt in each class, as its other rows repeat its states."""
        repeats = pd.MultiIndex.from_arrays([self.prompts, self.split.correct]).duplicated()
        return self.take(~repeats)

    def with_fixed_layer(self, layer: int) -> "ProbedData":
        """Gives every fold this layer."""
        return replace(self, fixed_layers=dict.fromkeys(self.split.fold_numbers, layer))

    @property
    def rows(self) -> Int[np.ndarray, " row"]:
        """Returns the rows' places in the examples table and the store."""
        return self.examples.index.to_numpy()

    @cached_property
    def prompts(self) -> Int[np.ndarray, " row"]:
        """Numbers the model's inputs, so that rows with the same one are equal."""
        return pd.factorize(self.examples.model_input)[0]

    def rng(self) -> np.random.Generator:
        """Starts a new generator, so that no measure's draws depend on another's."""
        return np.random.default_rng(self.seed)

    def states(self, layer: int, position: str | None = None) -> States:
        """Reads the rows' states at one layer. A row that lacks the position is zero."""
        states = self.store.read(position or self.position, layer)[self.rows]
        return states if np.isfinite(states).all() else np.nan_to_num(states)

    @cached_property
    def fold_layers(self) -> Mapping[int, int]:
        """Gives each fold's layer. Where the probe chose none, the paper's PLS probe chooses."""
        if self.fixed_layers is not None:
            return self.fixed_layers
        if self.selection and (
            chosen := read_fold_layers(self.selection, self.subset, self.position)
        ):
            return chosen
        layers = self.store.layers
        fits = [validate(pls.score, PAPER_GRID, self.states(layer), self.split) for layer in layers]
        best = [layers[index] for index in select(fits, self.split).candidates]
        return dict(zip(self.split.fold_numbers, best, strict=True))

    @property
    def usual_layer(self) -> int:
        """Returns the layer chosen most often, for measures that hold out no fold."""
        return most_chosen(self.fold_layers.values())

    def layer_of(self, fold: int | None) -> int:
        """Returns a fold's layer; the usual one for None, or for a fold with no rows here."""
        return self.usual_layer if fold is None else self.fold_layers.get(fold, self.usual_layer)

    def folds_by_layer(self, split: CVSplit) -> dict[int, list[int]]:
        """Groups the folds of `split` by their layer, so that each layer is read once."""
        by_layer: dict[int, list[int]] = {}
        for fold in split.fold_numbers:
            by_layer.setdefault(self.layer_of(fold), []).append(fold)
        return by_layer

    def scores(
        self,
        probe: Probe,
        settings: Sequence[Setting],
        split: CVSplit | None = None,
        read: Callable[[int], States] | None = None,
    ) -> Scores:
        """Scores each row out of fold, at its fold's layer.

        Another `split`, with a `read` that gives its states by layer, may add rows to be scored.
        """
        split, read = split or self.split, read or self.states
        scores = np.full((len(settings), len(split.folds)), np.nan)
        for layer, folds in self.folds_by_layer(split).items():
            held_out = [(fold,) for fold in folds]
            for fold_scores in held_out_scores(probe, settings, read(layer), split, held_out):
                scores = np.fmax(scores, fold_scores)
        return scores
