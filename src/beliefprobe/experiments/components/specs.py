"""The specs of the jobs that look for components of a high score, and remove them."""

from beliefprobe.engine.spec import Artifact, Fields, Spec
from beliefprobe.engine.tables import Table
from beliefprobe.experiments.components import tables
from beliefprobe.pipeline.specs import ModelSpec


class SampleFields(Fields):
    """Which texts are studied, and where their states and the adapter are."""

    rows: int
    seed: int
    examples: Artifact
    store: Artifact
    adapter: Artifact


class SearchFields(Fields):
    """How the borderline and the clusters are sought."""

    high: int | None
    most_clusters: int
    shuffles: int
    seed: int


class TunedStatesSpec(ModelSpec):
    """Of the job that reads the studied texts with the adapter."""

    rule = "tuned_states"

    sample: SampleFields


class ComponentsSpec(Spec):
    """Of the job that finds the borderline, the clusters, and the vectors to be removed."""

    rule = "components"

    search: SearchFields
    tested: int
    controls: int
    sample: SampleFields
    tuned: Artifact | None
    """None with `finetune.epochs: 0`, when the frozen model is studied."""
    ridge: Artifact

    def tables(self) -> list[Table]:
        return tables.OF_THE_SEARCH


class RemovalSpec(ModelSpec):
    """Of the job that predicts scores with each vector projected out."""

    rule = "removal"

    examples: Artifact
    adapter: Artifact
    components: Artifact


class RemovalEffectsSpec(Spec):
    """Of the job that measures each removal's effect, and names the clusters."""

    rule = "removal_effects"

    names: dict[int, str]
    components: Artifact
    removal: Artifact

    def tables(self) -> list[Table]:
        return [*tables.OF_THE_CLUSTERS, tables.REMOVAL]
