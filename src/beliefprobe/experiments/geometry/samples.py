"""The two samples of rows that the measures share, and the tables of a measure that has none."""

from pathlib import Path

import pandas as pd

from beliefprobe.engine.job import Job
from beliefprobe.pipeline.probed_data import ProbedData
from beliefprobe.pipeline.subsets import read_examples

MIN_CURATED_PER_CLASS = 20
MAX_PAIRED = 1000
"""Rows, for a measure whose cost grows with their square."""
NO_VARIANCE = "the states do not vary"
Tables = dict[str, pd.DataFrame]


def load_samples(
    examples: Path,
    store: Path,
    selection: Path | None,
    position: str,
    layer: int | None,
    max_rows: int,
    seed: int,
) -> tuple[ProbedData, ProbedData]:
    """Samples all labelled rows, then the curated ones, or all again where those are too few.

    A `layer` stands in for every fold's choice.
    """
    table = read_examples(examples, "prompt", "model_input")

    def sample(subset: str) -> ProbedData:
        data = ProbedData.load(table, store, selection, position, subset)
        if layer is not None:
            data = data.with_fixed_layer(layer)
        return data.sample(len(table), seed).at_most(max_rows)

    everything = sample("all")
    if "curated" in table:
        curated = sample("curated")
        enough = len(curated.balanced(max_rows).rows) >= 2 * MIN_CURATED_PER_CLASS
        if enough and curated.split.status == "ok":
            return everything, curated
    return everything, everything


def samples_of(job: Job) -> tuple[ProbedData, ProbedData]:
    """Loads the samples that a job's inputs and settings describe."""
    inputs, settings = job.inputs, job.settings
    folders = inputs["examples"], inputs["store"], inputs.get("selection")
    return load_samples(
        *folders, settings["primary"], settings["layer"], settings["rows"], settings["seed"]
    )


def no_estimate(reason: str, *names: str) -> Tables:
    """Returns the named tables, each with one row that gives the reason as its status."""
    return {name: pd.DataFrame({"status": [reason]}) for name in names}
