"""The specs of the shared jobs, and the groups of fields that experiments' specs use too."""

from typing import Any

from beliefprobe.config.grader import GraderSettings
from beliefprobe.config.model import Sampling
from beliefprobe.engine.spec import Artifact, Fields, Spec
from beliefprobe.engine.tables import Table
from beliefprobe.pipeline import tables

Grid = list[tuple[str, list[Any]]]
"""Each setting's name and values, in order, since a tie goes to the earlier setting."""


class ModelFields(Fields):
    """Which model a job loads, and how."""

    identity: str
    """Of the hub commit, or of the folder's content."""
    dtype: str
    fast_path: bool = True


class DecodingFields(Fields):
    """How a model answers."""

    max_new_tokens: int
    stop: list[str]
    raw: bool
    """Whether prompts follow the user's `template`, and not the chat template."""
    sampling: Sampling | None = None
    seed: str | None = None
    """Only where it samples, so that greedy answers serve every seed."""


class ProbedInputs(Fields):
    """Labelled rows, their states, and the layer that a probe chose for each fold."""

    examples: Artifact
    store: Artifact
    selection: Artifact


class ModelSpec(Spec):
    """Of a job that runs the model, which is downloaded before any job starts."""

    model: ModelFields


class GradingSpec(Spec):
    """Of a job that grades answers. The grader is tried on `table` before any job starts."""

    grader: GraderSettings
    table: Artifact

    def loaded_modules(self) -> list[str]:
        return [self.grader.module] if self.grader.module else []

    def user_code(self) -> list[str]:
        return [] if self.grader.module else [self.grader.name]

    def needs_check(self) -> bool:
        return True


class PromptsSpec(Spec):
    rule = "prompts"

    model_identity: str
    context: int | None
    template_kwargs: dict[str, Any]
    generates: bool
    with_eos: bool
    samples: int
    too_long: str
    texts: Artifact


class GenerateSpec(ModelSpec):
    rule = "generate"

    decoding: DecodingFields
    prompts: Artifact


class TokensSpec(Spec):
    rule = "tokens"

    prompts: Artifact
    answers: Artifact


class GradeSpec(GradingSpec):
    rule = "grade"

    tokens: Artifact


class JoinSpec(Spec):
    """Of a job that joins a data set's rows with their tokens and grades."""

    seed: int
    table: Artifact
    tokens: Artifact
    grades: Artifact | None
    cut_off: str
    typed_labels: dict[str, int]


class LabelledSpec(Spec):
    """Of a job that gives labelled rows their folds and their curated subset."""

    seed: int
    curate: bool
    primary: str

    def tables(self) -> list[Table]:
        return [tables.DATASETS, tables.CURATION, tables.LENGTHS, tables.SKIPPED]


class ExamplesSpec(JoinSpec, LabelledSpec):
    rule = "examples"


class CombineExamplesSpec(LabelledSpec):
    rule = "combine_examples"

    members: list[tuple[str, Artifact]]


class ScoredExamplesSpec(JoinSpec):
    rule = "scored_examples"

    def tables(self) -> list[Table]:
        return [tables.SCORED_SOURCES, tables.SCORED_SKIPPED]


class ExtractSpec(ModelSpec):
    rule = "extract"

    layers: list[int]
    positions: list[str]
    tokens: Artifact


class StoreSpec(Spec):
    rule = "store"

    extracted: Artifact


class CombineSpec(Spec):
    rule = "combine"

    stores: list[Artifact]


class ProbeSpec(Spec):
    rule = "probe"

    probe_module: str
    estimator: str | None
    """A user's classifier."""
    grid: Grid
    positions: list[str]
    primary: str
    cut_off_both_ways: bool
    gpu: bool
    seed: int
    examples: Artifact
    store: Artifact

    def loaded_modules(self) -> list[str]:
        return [self.probe_module]

    def user_code(self) -> list[str]:
        return [self.estimator] if self.estimator else []

    def needs_check(self) -> bool:
        return bool(self.estimator)


class SelectSpec(Spec):
    rule = "select"

    probe: str
    layers: list[int]
    grid: Grid
    primary: str
    examples: Artifact
    fits: Artifact

    def tables(self) -> list[Table]:
        return [tables.PROBES, tables.POSITIONS, tables.SUMMARY, tables.CHOICES, tables.SETTINGS]


class ControlsSpec(Spec):
    rule = "controls"

    layers: list[int]
    primary: str
    seed: int
    examples: Artifact
    store: Artifact

    def tables(self) -> list[Table]:
        return [tables.SUMMARY]
