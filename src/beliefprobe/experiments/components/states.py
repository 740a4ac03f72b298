"""The texts in which components are sought, and their states with and without the adapter."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from safetensors import safe_open

from beliefprobe.core.atomic import read_json
from beliefprobe.core.positions import SCORED
from beliefprobe.core.store import NAME, Store
from beliefprobe.engine.spec import Artifact
from beliefprobe.experiments.components.specs import SampleFields
from beliefprobe.experiments.finetune.splits import OK, Rows, read_scored_examples
from beliefprobe.geometry.gram import Points

TUNED_STATES = "states.safetensors"
MIN_TEXTS = 40


@dataclass(frozen=True)
class Sample:
    """A seeded sample of the texts that have a score, and where their states are."""

    examples: pd.DataFrame
    """Indexed by their rows among all examples."""
    layers: list[int]
    """Up to the head's: a later layer has no part in the prediction."""
    store: Store
    tuned: Artifact | None
    status: str

    @classmethod
    def draw(cls, fields: SampleFields, tuned: Artifact | None = None) -> "Sample":
        """Draws the sample, which is the same in every job."""
        examples, store = read_scored_examples(fields.examples), Store(fields.store / NAME)
        rng = np.random.default_rng(fields.seed)
        rows = subsample(np.flatnonzero(examples.score.notna()), fields.rows, rng)
        head = read_json(adapter_folder(fields.adapter) / "index.json")
        status = head["status"]
        if len(rows) < MIN_TEXTS:
            status = f"too few scored texts ({len(rows)} of {MIN_TEXTS})"
        layers = [layer for layer in store.layers if status == OK and layer <= head["layer"]]
        return cls(examples.iloc[rows], layers, store, tuned, status)

    def frozen_states(self, layer: int) -> Points:
        """Reads the states of the model without its adapter."""
        return self.store.read(SCORED, layer)[self.examples.index]

    def states(self, layer: int) -> Points:
        """Reads the states of the model with its adapter, if it has one."""
        if self.tuned is None:
            return self.frozen_states(layer)
        return safe_open(self.tuned / TUNED_STATES, "numpy").get_tensor(str(layer))


def adapter_folder(lora: Artifact) -> Path:
    """Returns where the rule `lora` saved the head, and the adapter if it trained one."""
    return lora / "adapter"


def subsample(rows: Rows, max_rows: int, rng: np.random.Generator) -> Rows:
    """Draws up to `max_rows` of the rows, and returns them in rising order."""
    return np.sort(rng.permutation(rows)[:max_rows])
