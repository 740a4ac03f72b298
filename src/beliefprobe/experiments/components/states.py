"""The texts in which components are sought, and their states with and without the adapter."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from safetensors import safe_open

from beliefprobe.core.atomic import read_json
from beliefprobe.core.positions import SCORED
from beliefprobe.core.store import NAME, Store
from beliefprobe.engine.job import Job
from beliefprobe.experiments.finetune.splits import OK, Rows, read_examples
from beliefprobe.geometry.gram import Points

TUNED = "states.safetensors"
FEWEST_TEXTS = 40


@dataclass(frozen=True)
class Studied:
    examples: pd.DataFrame
    """A sample of those with a score, indexed by their rows among all examples."""
    layers: list[int]
    """Up to the head's: a later layer has no part in the prediction."""
    store: Store
    tuned: Path | None
    status: str

    @classmethod
    def of(cls, job: Job) -> "Studied":
        examples, store = read_examples(job.inputs["examples"]), Store(job.inputs["store"] / NAME)
        rng = np.random.default_rng(job.settings["seed"])
        rows = sample(np.flatnonzero(examples.score.notna()), job.settings["rows"], rng)
        head = read_json(adapter_folder(job) / "index.json")
        status = head["status"]
        if len(rows) < FEWEST_TEXTS:
            status = f"too few scored texts ({len(rows)} of {FEWEST_TEXTS})"
        layers = [each for each in store.layers if status == OK and each <= head["layer"]]
        tuned = job.inputs["tuned"] / TUNED if "tuned" in job.inputs else None
        return cls(examples.iloc[rows], layers, store, tuned, status)

    def frozen(self, layer: int) -> Points:
        return self.store.read(SCORED, layer)[self.examples.index]

    def states(self, layer: int) -> Points:
        """With the adapter, if there is one."""
        if self.tuned is None:
            return self.frozen(layer)
        return safe_open(self.tuned, "numpy").get_tensor(str(layer))


def adapter_folder(job: Job) -> Path:
    return job.inputs["adapter"] / "adapter"


def sample(rows: Rows, most: int, rng: np.random.Generator) -> Rows:
    return np.sort(rng.permutation(rows)[:most])
