"""Settings of the baselines experiment."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field, NonNegativeInt

from beliefprobe.config.base import Settings
from beliefprobe.config.dataset import DatasetName

RESPONSE = "{response}"


def _holds_the_response(template: str) -> str:
    if RESPONSE not in template:
        raise ValueError(f"'{template}' needs {RESPONSE}, which stands for the answer.")
    return template


class SaeSettings(Settings):
    """A sparse autoencoder of one model."""

    path: Path
    """A folder with SAELens' `cfg.json` and `sae_weights.safetensors`."""
    layer: int | None = None
    """The layer that it reads. By default, that of the hook which `cfg.json` names."""


class BaselinesSettings(Settings):
    """Other classifiers, output baselines and controls, on the same folds."""

    rows: int = Field(default=4000, ge=40)
    """The most rows that the classifiers, the few-label curve and the SAE check use."""
    datasets: list[DatasetName] | None = None
    """The data sets that the model reads again, for output baselines and paraphrases. By default,
    all that have responses."""
    reread: int = Field(default=2000, ge=40)
    """The most rows that get P(True), token entropy and log-likelihood."""
    sampled: NonNegativeInt = 200
    """The most rows that get semantic entropy, where the model answers. 0 leaves it out."""
    samples: int = Field(default=5, ge=2)
    """How many answers semantic entropy draws for a problem."""
    temperature: float = Field(default=0.7, gt=0)
    """The temperature of those draws."""
    nli: str | None = None
    """A hub id or folder of an entailment model, which then groups free-text answers."""
    paraphrased: NonNegativeInt = 400
    """The most given answers that are paraphrased. 0 leaves that out."""
    paraphrases: list[Annotated[str, AfterValidator(_holds_the_response)]] = Field(
        default=[
            f"The answer is: {RESPONSE}",
            f"To be precise, {RESPONSE}",
            f"In other words, {RESPONSE}",
            f"Simply put, {RESPONSE}",
        ],
        min_length=1,
    )
    """The templates of an answer's paraphrases."""
    labels: list[Annotated[int, Field(ge=4)]] = Field(default=[10, 25, 50, 100, 200, 400])
    """The numbers of labels on the few-label curve."""
    draws: int = Field(default=5, ge=2)
    """How many times each number of labels is drawn, in each fold."""
    sae: dict[str, SaeSettings] = Field(default={})
    """For a model, a sparse autoencoder whose single features are checked."""
