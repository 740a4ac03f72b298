"""The two samples of rows that the measures share."""

from typing import NamedTuple

from beliefprobe.experiments.geometry.specs import SampleFields
from beliefprobe.pipeline.probed_data import ProbedData
from beliefprobe.pipeline.subsets import read_examples

MIN_CURATED_PER_CLASS = 20
MAX_PAIRED = 1000
"""Rows, for a measure whose cost grows with their square."""


class Samples(NamedTuple):
    """A sample of all labelled rows, and one of the curated rows."""

    labelled: ProbedData
    curated: ProbedData
    """The same as `labelled` where curation leaves too few rows."""


def load_samples(fields: SampleFields) -> Samples:
    """Draws the two samples, which are the same in every job with these fields."""
    examples = read_examples(fields.examples.folder, "prompt", "model_input")
    selection = fields.selection.folder if fields.selection else None

    def sample(subset: str) -> ProbedData:
        data = ProbedData.load(examples, fields.store.folder, selection, fields.primary, subset)
        if fields.layer is not None:
            data = data.with_fixed_layer(fields.layer)
        return data.sample(len(examples), fields.seed).at_most(fields.max_rows)

    labelled = sample("all")
    if "curated" in examples:
        curated = sample("curated")
        enough = len(curated.balanced(fields.max_rows).rows) >= 2 * MIN_CURATED_PER_CLASS
        if enough and curated.split.status == "ok":
            return Samples(labelled, curated)
    return Samples(labelled, labelled)
