"""The rows and layers that the measures of one subset share."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from statistics import median_low, multimode

import numpy as np
import pandas as pd
from jaxtyping import Bool, Int

from beliefprobe.core.store import NAME, Store
from beliefprobe.engine.job import Job
from beliefprobe.geometry.gram import Points
from beliefprobe.pipeline.subsets import designs, read_examples, sample_rows
from beliefprobe.probes.cv_split import CVSplit

MIN_CURATED_PER_CLASS = 20
MAX_PAIRED = 1000
"""Rows, for a measure whose cost grows with their square."""
NO_VARIANCE = "the states do not vary"
Tables = dict[str, pd.DataFrame]


@dataclass(frozen=True)
class Scope:
    """Labelled rows only, in a random order."""

    subset: str
    rows: Int[np.ndarray, " row"]
    """Their places in the examples table and the store."""
    design: CVSplit
    prompts: Int[np.ndarray, " row"]
    """Equal for rows with the same prompt."""
    read: Callable[[str, int], Points]
    primary: str
    layers: list[int]
    chosen: dict[int, int]
    """For each fold, the layer that the other folds chose."""
    seed: int

    @property
    def layer(self) -> int:
        """The one chosen most often: for measures that describe, and predict nothing."""
        return median_low(multimode(self.chosen.values()))

    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)

    def states(self, layer: int, position: str | None = None) -> Points:
        return self.read(position or self.primary, layer)[self.rows]

    def take(self, kept: np.ndarray) -> "Scope":
        design = self.design.take(kept)
        return replace(self, rows=self.rows[kept], design=design, prompts=self.prompts[kept])

    def at_most(self, rows: int) -> "Scope":
        """A rare class keeps all that it has."""
        correct = self.design.correct
        return self.take(np.where(correct, correct.cumsum(), (~correct).cumsum()) <= rows // 2)

    def balanced(self, rows: int) -> "Scope":
        correct = self.design.correct
        return self.at_most(min(rows, 2 * correct.sum(), 2 * (~correct).sum()))

    def distinct(self) -> "Scope":
        """One row of a prompt in each class, as its other rows repeat its states."""
        return self.take(~pd.Index(2 * self.prompts + self.design.correct).duplicated())

    def splits(self) -> list[tuple[int, Bool[np.ndarray, " row"]]]:
        """Each fold, and which rows it holds out."""
        return [(fold, self.design.folds == fold) for fold in np.unique(self.design.folds).tolist()]


def read_scopes(job: Job) -> tuple[Scope, Scope]:
    """All rows; then the curated ones, or all again where curation leaves too few."""
    examples, settings = (
        read_examples(job.inputs["examples"], "prompt", "model_input"),
        job.settings,
    )
    store, subsets = Store(job.inputs["store"] / NAME), designs(examples, settings["primary"])
    prompts = pd.factorize(examples.model_input)[0]

    def scope(subset: str) -> Scope:
        design = subsets[subset]
        whole = Scope(
            subset=subset,
            rows=np.arange(len(examples)),
            design=design,
            prompts=prompts,
            read=store.read,
            primary=settings["primary"],
            layers=store.layers,
            chosen=_chosen_layers(job, subset, design),
            seed=settings["seed"],
        )
        order = sample_rows(examples, design.labelled, len(examples), settings["seed"])
        return whole.take(order).at_most(settings["rows"])

    everything = scope("all")
    if "curated" in subsets:
        curated = scope("curated")
        enough = len(curated.balanced(settings["rows"]).rows) >= 2 * MIN_CURATED_PER_CLASS
        if enough and curated.design.status == "ok":
            return everything, curated
    return everything, everything


def _chosen_layers(job: Job, subset: str, design: CVSplit) -> dict[int, int]:
    if design.status != "ok":
        return {}
    if job.settings["layer"] is not None:
        return dict.fromkeys(np.unique(design.folds).tolist(), job.settings["layer"])
    choices = pd.read_parquet(job.inputs["selection"] / "choices.parquet")
    own = choices[(choices.subset == subset) & (choices.position == job.settings["primary"])]
    return dict(zip(own.fold.tolist(), own.layer.tolist(), strict=True))


def no_figure(reason: str, *names: str) -> Tables:
    return {name: pd.DataFrame({"status": [reason]}) for name in names}
