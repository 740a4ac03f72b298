"""The settings of steering, and those that erasure shares."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, FiniteFloat, PositiveInt, model_validator

from beliefprobe.config.base import Settings
from beliefprobe.config.dataset import DatasetName

Direction = Literal["logistic", "pls", "mean_difference"]
Tokens = Literal["last_prompt", "generated", "all"]
Subset = Literal["all", "curated"]


class VectorFile(Settings):
    """A steering vector of your own."""

    path: Path
    """A safetensors file."""
    layer: int
    """The layer at which the vector is added."""
    tensor: str | None = None
    """The vector's name, if the file holds several. Only its direction is used."""


class InterventionSettings(Settings):
    """The settings of any experiment that changes the activations while the model answers."""

    datasets: list[DatasetName] | None = None
    """The data sets to answer again. By default, all that the model answers itself."""
    problems: PositiveInt = 150
    """At most this many from each data set, as a seeded sample. Every arm answers each."""
    subset: Subset = "all"
    """The rows that directions are fitted on and problems are drawn from."""
    controls: PositiveInt = 2
    """How many control directions of each kind."""
    margin: Annotated[float, Field(gt=0, lt=1)] = 0.05
    """A change of accuracy, or of AUC, within this much counts as none."""


class SteeringSettings(InterventionSettings):
    """Adding directions to the activations while the model answers."""

    directions: list[Direction] = Field(
        default=["logistic", "pls", "mean_difference"], min_length=1
    )
    """The fitted directions."""
    flip: list[Tokens] = Field(default=["last_prompt", "generated"])
    """The tokens on which belief is flipped, each as an arm of its own. `[]` leaves that out."""
    alphas: list[FiniteFloat] = Field(default=[-5, -2, 2, 5])
    """The dose-response curve's strengths, in units of 5% of the mean activation norm."""
    tokens: Tokens = "all"
    """The tokens that the dose-response curve steers."""
    direction_from: dict[DatasetName, DatasetName] = Field(default={})
    """For a steered data set, another one whose layer and directions steer it."""
    vectors: dict[str, VectorFile] = Field(default={})
    """For a model, your own vector, which takes the place of the fitted directions."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not any(self.alphas) and (self.vectors or not self.flip):
            reason = "`vectors` needs one" if self.vectors else "`flip` is empty too"
            raise ValueError(f"`alphas` has no strength other than 0, and {reason}.")
        return self
