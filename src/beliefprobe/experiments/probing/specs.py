"""The specs of probing's own jobs. The probes themselves are shared jobs."""

from beliefprobe.engine.spec import Artifact, Spec
from beliefprobe.engine.tables import Table
from beliefprobe.experiments.probing.tables import COMPARISONS, LINEARITY
from beliefprobe.pipeline.tables import BY_SOURCE


class CompareSpec(Spec):
    rule = "compare"

    primary: str
    examples: Artifact
    controls: Artifact
    probes: list[tuple[str, Artifact]]

    def tables(self) -> list[Table]:
        return [COMPARISONS, BY_SOURCE]


class LinearitySpec(Spec):
    rule = "linearity"

    primary: str
    shared_layers: dict[str, list[int]]
    """By non-linear probe, the layers that the logistic probe tries too."""
    examples: Artifact
    linear: Artifact
    nonlinear: list[tuple[str, Artifact]]

    def tables(self) -> list[Table]:
        return [LINEARITY]
