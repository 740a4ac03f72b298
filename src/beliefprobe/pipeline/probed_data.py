"""A bounded sample of a data set's states, with the layer that each fold's training rows chose."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from statistics import median_low, multimode
from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Float

from beliefprobe.core.store import NAME, Store
from beliefprobe.pipeline.controls import COLUMNS_READ
from beliefprobe.pipeline.subsets import designs, read_examples, sample_rows
from beliefprobe.probes import pls
from beliefprobe.probes.base import Probe, Scores, Setting
from beliefprobe.probes.cv_split import CVSplit
from beliefprobe.probes.nested import held_out_scores, select, validate
from beliefprobe.stats.intervals import columns

PAPER_C = 0.1
PLS_5: list[Setting] = [{"k": 5, "C": PAPER_C}]
Row = dict[str, Any]
Read = Callable[[int], Float[np.ndarray, "row hidden"]]


def read_texts(folder: Path, *more: str) -> pd.DataFrame:
    return read_examples(folder, "id", *COLUMNS_READ, *more)


@dataclass(frozen=True)
class Readout:
    examples: pd.DataFrame
    """Their index is their place in the store."""
    design: CVSplit
    store: Store
    position: str
    selection: Path | None
    """A probe's choices of layer, if they were made on these folds."""

    @classmethod
    def of(
        cls,
        folders: Mapping[str, Path],
        position: str,
        settings: Mapping[str, Any],
        examples: pd.DataFrame | None = None,
    ) -> "Readout":
        """Labelled rows only: at most `rows` of them, drawn by `seed`."""
        examples = read_texts(folders["examples"]) if examples is None else examples
        design = designs(examples, position)["all"]
        whole = cls(
            examples, design, Store(folders["store"] / NAME), position, folders.get("selection")
        )
        return whole.take(
            sample_rows(examples, design.labelled, settings["rows"], settings["seed"])
        )

    def take(self, rows: np.ndarray) -> "Readout":
        return replace(self, examples=self.examples.iloc[rows], design=self.design.take(rows))

    def read(self, layer: int) -> Float[np.ndarray, "row hidden"]:
        return np.nan_to_num(self.store.read(self.position, layer)[self.examples.index])

    @cached_property
    def layers(self) -> dict[int, int]:
        """By fold. Where the probe made no choice at this position, a 5-D PLS probe makes it."""
        if self.selection:
            choices = pd.read_parquet(self.selection / "choices.parquet")
            if len(choices):
                own = choices[(choices.subset == "all") & (choices.position == self.position)]
                if len(own):
                    return dict(zip(own.fold.tolist(), own.layer.tolist(), strict=True))
        stored, folds = self.store.layers, np.unique(self.design.folds).tolist()
        fits = [validate(pls.score, PLS_5, self.read(layer), self.design) for layer in stored]
        chosen = select(fits, self.design).candidates
        return {fold: stored[index] for fold, index in zip(folds, chosen, strict=True)}

    @property
    def usual_layer(self) -> int:
        """For measures that predict nothing, and for folds in which this data set has no rows."""
        return median_low(multimode(self.layers.values()))

    def folds_by_layer(self, design: CVSplit) -> dict[int, list[int]]:
        by_layer: dict[int, list[int]] = {}
        for fold in np.unique(design.folds).tolist():
            by_layer.setdefault(self.layers.get(fold, self.usual_layer), []).append(fold)
        return by_layer

    def scores(
        self,
        probe: Probe,
        settings: Sequence[Setting],
        design: CVSplit | None = None,
        read: Read | None = None,
    ) -> Scores:
        """Out of fold, at each fold's layer. `design` and `read` may add rows to be scored."""
        design, read = design or self.design, read or self.read
        scores = np.full((len(settings), len(design.folds)), np.nan)
        for layer, folds in self.folds_by_layer(design).items():
            held_out = [(fold,) for fold in folds]
            for each in held_out_scores(probe, settings, read(layer), design, held_out):
                scores = np.fmax(scores, each)
        return scores


def counted(design: CVSplit) -> Row:
    return {"n": int(design.labelled.sum()), "status": design.status}


def judged(design: CVSplit, scores: np.ndarray) -> Row:
    if design.status != "ok":
        return counted(design)
    return columns("auc", design.auc(scores).interval()) | counted(design)


def tabulate(rows: Sequence[Row], names: Sequence[str]) -> pd.DataFrame:
    """With every column, even where no row has a figure."""
    return pd.DataFrame(rows, columns=[*names, "n", "status"]).astype({"n": "Int64"})


def with_interval(*names: str) -> list[str]:
    return [name + end for name in names for end in ("", "_low", "_high")]
