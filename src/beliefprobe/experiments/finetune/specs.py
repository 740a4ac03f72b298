"""The specs of the jobs that predict scores."""

from beliefprobe.engine.spec import Artifact, Spec
from beliefprobe.engine.tables import Table
from beliefprobe.experiments.finetune import tables
from beliefprobe.pipeline.specs import ModelSpec

ALL_TEXTS = "all"
"""The name of the split that holds nothing out. The others have their held-out fold's number."""


class RidgeSpec(Spec):
    """Of the job that fits the ridge probe and its baselines."""

    rule = "ridge"

    layers: list[int]
    seed: int
    examples: Artifact
    store: Artifact


class LoraSpec(ModelSpec):
    """Of the jobs that each fine-tune for one of `splits`."""

    rule = "lora"

    splits: list[str]
    layers: list[int]
    """Those among which the ridge probe chooses the head's layer."""
    epochs: int
    rank: int
    learning_rate: float
    batch_size: int
    validation: float
    seed: int
    hub: tuple[str, str] | None
    """The name and commit by which an adapter finds a base model from the hub."""
    examples: Artifact
    store: Artifact
    ridge: Artifact


class ScoreErrorsSpec(Spec):
    """Of the job that measures each method's error on the held-out folds."""

    rule = "score_errors"

    examples: Artifact
    ridge: Artifact
    lora: list[Artifact]
    """The stage with held-out folds and that without; none with `epochs: 0`."""

    def tables(self) -> list[Table]:
        return tables.ALL
