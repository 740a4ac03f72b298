"""The specs of steering's jobs. Erasure shares all but `arms`."""

from beliefprobe.engine.spec import Artifact, Fields, Spec
from beliefprobe.engine.tables import Table
from beliefprobe.experiments.steering.settings import Direction, Subset, Tokens
from beliefprobe.experiments.steering.tables import effect_tables
from beliefprobe.pipeline.specs import DecodingFields, GradingSpec, Grid, ModelSpec, ProbedInputs


class TrialsSpec(Spec):
    """Of a job that lists the trials: which problem is answered under which arm."""

    seed: int
    subset: Subset
    problems: int
    controls: int
    tokens: Tokens
    grids: dict[str, Grid]
    """By linear probe."""
    target: ProbedInputs
    """The data set whose problems are answered again."""


class GivenVector(Fields):
    """A user's vector as numbers, so that the key follows its content and no job reads its file."""

    layer: int
    values: list[float]


class DirectionSource(Fields):
    """Another data set, on which the directions are fitted."""

    probed: ProbedInputs
    position: str


class ArmsSpec(TrialsSpec):
    rule = "arms"

    directions: list[Direction]
    flip: list[Tokens]
    alphas: list[float]
    vector: GivenVector | None = None
    source: DirectionSource | None = None


class SteerSpec(ModelSpec):
    rule = "steer"

    decoding: DecodingFields
    arms: Artifact
    prompts: Artifact


class GradeSteeredSpec(GradingSpec):
    rule = "grade_steered"

    answers: Artifact


class EffectsSpec(Spec):
    rule = "effects"

    table_name: str
    margin: float
    arms: Artifact
    grades: Artifact
    examples: Artifact

    def tables(self) -> list[Table]:
        return list(effect_tables(self.table_name))
