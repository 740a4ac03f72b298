"""The specs of the geometry experiment's jobs."""

from beliefprobe.engine.spec import Artifact, Fields, Spec
from beliefprobe.engine.tables import Table
from beliefprobe.experiments.geometry.tables import TABLES
from beliefprobe.pipeline.specs import ModelSpec


class SampleFields(Fields):
    """Which rows are measured, and at which layer. Both jobs draw the same sample from these."""

    primary: str
    max_rows: int
    seed: int
    examples: Artifact
    store: Artifact
    layer: int | None
    selection: Artifact | None
    """A probe's choice of layer for each fold, unless `layer` is set."""


class TraceSpec(ModelSpec):
    """Of the job that reads some of the sample's texts again, token by token."""

    rule = "trace"

    sample: SampleFields
    max_texts: int
    window: int
    context: int | None


class GeometrySpec(Spec):
    """Of the job that takes every measure."""

    rule = "geometry"

    sample: SampleFields
    depth: int
    """The model's number of layers."""
    traces: Artifact

    def tables(self) -> list[Table]:
        return TABLES
