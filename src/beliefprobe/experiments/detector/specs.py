"""The specs of the detector's jobs."""

from typing import Annotated, Any, Literal

from pydantic import PlainSerializer

from beliefprobe.config.dataset import DatasetSettings
from beliefprobe.engine.spec import Artifact, Fields, Spec
from beliefprobe.engine.tables import Table
from beliefprobe.experiments.detector.tables import ASSESSMENT_TABLES, SENTENCES
from beliefprobe.pipeline.model_facts import ModelFacts
from beliefprobe.pipeline.specs import ModelSpec

When = Literal["before", "after"]
"""Whether a detector reads the prompt alone, or the answer too."""
MAIN_DETECTOR = "detector"
"""The name of the one that `detector.when` chooses."""
POSITIONS: dict[When, list[str]] = {
    "before": ["prompt_end", "prompt_mean"],
    "after": ["response_end", "response_mean", "prompt_end"],
}
"""Those that a detector may read. The first is its primary position."""


def _as_written(settings: DatasetSettings) -> dict[str, Any]:
    """Leaves out the defaults, so that a new config key does not change the stage's key."""
    return settings.model_dump(mode="json", exclude_unset=True)


class FitDetectorSpec(Spec):
    """Of the job that fits one detector."""

    rule = "fit_detector"

    when: When
    layers: list[int]
    max_rows: int
    seed: int
    examples: Artifact
    store: Artifact


class AssessDetectorSpec(Spec):
    """Of the job that sets one detector's threshold and measures it."""

    rule = "assess_detector"

    name: str
    when: When
    error_rate: float
    confidence: float
    precision: float
    model_identity: str
    """Its tokenizer tells which responses are blank."""
    examples: Artifact
    store: Artifact
    fitted: Artifact
    probes: list[tuple[str, Artifact]]
    controls: Artifact | None
    """The study's, like `probes`, unless they read other text than the detector does."""

    def tables(self) -> list[Table]:
        return ASSESSMENT_TABLES


class AssessedDetector(Fields):
    """One detector that is ready to be exported."""

    name: str
    when: When
    fitted: Artifact
    assessed: Artifact


class ExportSpec(ModelSpec):
    """Of the job that writes the folders of one model's detectors on one data set."""

    rule = "export"

    model_facts: ModelFacts
    chat_template_kwargs: dict[str, Any]
    datasets: list[tuple[str, Annotated[DatasetSettings, PlainSerializer(_as_written)]]]
    """The data set, or those that it combines."""
    detectors: list[AssessedDetector]
    examples: Artifact

    def tables(self) -> list[Table]:
        return [SENTENCES]
