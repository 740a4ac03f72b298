"""Every geometry table, against our own logistic sweep of one subset at one position.

Both sides run on one thread, as their jobs do. `python -m benchmarks.geometry ROWS` prints the
geometry's peak memory.
"""

import resource
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from beliefprobe.config.probe import PROBES
from beliefprobe.experiments.geometry.geometry import measure_all
from beliefprobe.experiments.geometry.samples import Samples
from beliefprobe.experiments.geometry.settings import GeometrySettings
from beliefprobe.experiments.geometry.traces import (
    CENTROIDS,
    QUESTION_SHARES,
    SAMPLED_TOKENS,
    Traces,
)
from beliefprobe.pipeline.probed_data import ProbedData
from beliefprobe.probes import logistic
from beliefprobe.probes.base import settings_of
from beliefprobe.probes.nested import select, validate
from benchmarks.case import Case, require
from benchmarks.probes import PAPERS_SHAPE, activations

LAYERS = 32
DEFAULTS = GeometrySettings()


@dataclass
class Sides:
    """Both sides' work on planted activations, which are their own store."""

    rows: int
    width: int
    depth: int

    def __post_init__(self) -> None:
        features, self.split = activations(self.rows, self.width)
        self.layers = list(range(self.depth))
        self.folder = TemporaryDirectory()
        self.file = Path(self.folder.name, "layer.npy")
        np.save(self.file, features)

    def read(self, position: str, layer: int) -> np.ndarray:
        """Reads from disk, as a job does. Neither side's work depends on how layers differ."""
        return np.load(self.file)

    def geometry(self) -> dict[str, pd.DataFrame]:
        """Takes every measure."""
        examples = pd.DataFrame({"model_input": np.arange(self.rows)})
        # The costliest case: each fold chose another layer.
        chosen = {fold: fold % self.depth for fold in range(5)}
        data = ProbedData(examples, self.split, self, "prompt_end", fixed_layers=chosen)
        data = data.at_most(DEFAULTS.rows)
        with threadpool_limits(1):
            measured = measure_all(Samples(data, data), self._traces(data), self.depth)
            return {table.name: piece for table, piece in measured}

    def logistic_sweep(self) -> float:
        """Returns the nested AUC of the logistic probe over all layers."""
        grid = settings_of(PROBES["logistic"].grid)
        with threadpool_limits(1):
            layers = (self.read("prompt_end", layer) for layer in range(self.depth))
            fits = [validate(logistic.score, grid, states, self.split) for states in layers]
        return self.split.auc(select(fits, self.split).scores).value

    def _traces(self, data: ProbedData) -> Traces:
        places, rng = data.balanced(DEFAULTS.traced).rows, data.rng()
        states, counts = data.states(0), [*[DEFAULTS.window] * 3, SAMPLED_TOKENS]
        tokens = [states[rng.integers(len(states), size=(len(places), count))] for count in counts]
        cosines = rng.random((len(places), self.depth, len(QUESTION_SHARES) + 1, CENTROIDS))
        return Traces(places, *tokens, cosines)


def _agreement(tables: dict[str, pd.DataFrame], auc: float) -> str:
    whole = all((table.status == "ok").all() for table in tables.values())
    gap = abs(tables["dimension_sweep"].full_width.iloc[0] - auc)
    return require(whole and gap < 0.05, f"{len(tables)} tables; full-width AUCs within {gap:.4f}")


def case(rows: int, width: int, layers: int) -> Case:
    """Builds the comparison for activations of this shape."""
    sides = Sides(rows, width, layers)
    peers = {"our logistic sweep": sides.logistic_sweep}
    return Case(f"{rows} x {width}, {layers} layers", sides.geometry, peers, _agreement)


def geometry() -> Iterator[Case]:
    """Yields the comparison at the paper's size."""
    yield case(*PAPERS_SHAPE, LAYERS)


CASES = {"geometry": geometry}

if __name__ == "__main__":
    Sides(int(sys.argv[1]), PAPERS_SHAPE[1], LAYERS).geometry()
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.2f} GiB")
