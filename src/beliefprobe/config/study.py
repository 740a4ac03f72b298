"""The keys of a config that no experiment owns, and the one message that a mistake in it gives."""

import re
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    Field,
    NonNegativeInt,
    PositiveInt,
    ValidationInfo,
    field_validator,
    model_validator,
)

from beliefprobe.config.base import Settings
from beliefprobe.config.dataset import DatasetSettings
from beliefprobe.config.layers import Layers
from beliefprobe.config.model import ModelSettings
from beliefprobe.config.probe import Positions, ProbeSettings, full_grid, gather_grid
from beliefprobe.core.controls import CONTROLS
from beliefprobe.core.errors import suggest

RESERVED_NAMES = {"tables", "figures", "logs", "length", "bag_of_words", "shuffled"}


def _usable_name(name: str, info: ValidationInfo) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][\w.-]*", name, re.ASCII):
        raise ValueError(f"'{name}' names a folder, so use only letters, digits and _ . -")
    if name.lower() in RESERVED_NAMES or name.lower() in (info.context or {}).get("methods", ()):
        raise ValueError(f"the name '{name}' is taken by a part of the results.")
    return name


Name = Annotated[str, Field(coerce_numbers_to_str=True), AfterValidator(_usable_name)]


class BaseStudy(Settings):
    """The shared keys. The context of its validation names the `experiments` and `methods`."""

    models: dict[Name, ModelSettings] = Field(min_length=1)
    """The models, by a name of your choice."""
    datasets: dict[Name, DatasetSettings] = Field(min_length=1)
    """The data sets, by a name of your choice. Every model reads each of them."""
    results: Path = Path("results")
    """The output folder."""
    seed: NonNegativeInt = 0
    """For samples, folds and probes."""
    layers: Layers = "all"
    """`all`, a list such as `[0, 5, 11]`, or `{every: 4}`. Layer -1 is the embedding."""
    positions: Positions | None = None
    """Positions to store beside the prompt's and the response's end and mean. By default `all`
    where the model answers, and none otherwise."""
    probes: dict[Name, ProbeSettings] = Field(
        default={"logistic": ProbeSettings(), "pls": ProbeSettings()}, min_length=1
    )
    """A list of names, or a mapping from name to settings."""
    experiments: list[str] | None = None
    """`[]` is probing and the report alone. By default, all that apply. One that is named here
    and applies to no data set is an error."""
    shards: PositiveInt | None = None
    """Jobs that share one generation or extraction. By default, enough to fill the GPUs."""

    @field_validator("probes", mode="before")
    @classmethod
    def _gather_grids(cls, given: Any) -> Any:
        if isinstance(given, str | list):
            names = [given] if isinstance(given, str) else given
            if not all(isinstance(name, str) for name in names):
                raise ValueError("give a list of names, or a mapping from name to settings.")
            given = dict.fromkeys(names)
        if not isinstance(given, dict):
            return given
        return {name: gather_grid(name, settings) for name, settings in given.items()}

    @field_validator("probes")
    @classmethod
    def _check_grids(cls, probes: dict[str, ProbeSettings]) -> dict[str, ProbeSettings]:
        for name, settings in probes.items():
            if name.lower() in CONTROLS:
                raise ValueError(f"the name '{name}' is taken by a control.")
            full_grid(name, settings)
        return probes

    @field_validator("experiments")
    @classmethod
    def _check_experiments(cls, names: list[str] | None, info: ValidationInfo) -> list[str] | None:
        known = (info.context or {}).get("experiments", [])
        for name in names or ():
            if name not in known:
                raise ValueError(f"unknown experiment '{name}'. {suggest(name, known)}")
        return names

    @field_validator("results")
    @classmethod
    def _check_results(cls, folder: Path) -> Path:
        if re.search(r"[{}]", str(folder)):
            raise ValueError("Snakemake cannot use a folder with a brace in its name.")
        return folder.expanduser()

    @model_validator(mode="after")
    def _check_across(self) -> Self:
        greedy = [name for name, model in self.models.items() if not model.sampling]
        for name, dataset in self.datasets.items():
            if dataset.samples > 1 and greedy:
                raise ValueError(
                    f"datasets.{name}.samples: a greedy model repeats one answer, so give "
                    f"models.{greedy[0]} a `sampling`."
                )
            if dataset.combine:
                self._check_pool(name, dataset.combine)
        return self

    def _check_pool(self, name: str, members: list[str]) -> None:
        key = f"datasets.{name}.combine"
        plain = {other: data for other, data in self.datasets.items() if not data.combine}
        for member in members:
            if member not in plain:
                raise ValueError(f"{key}: '{member}' cannot be combined. {suggest(member, plain)}")
        if len(set(members)) < len(members):
            raise ValueError(f"{key}: a data set is named twice.")
        if len({plain[member].has_response for member in members}) > 1:
            raise ValueError(f"{key}: either all or none of them must come with responses.")


def describe_error(error: Any, config: Any) -> str:
    """Words one of pydantic's errors as a sentence that starts with the config's key."""
    # pydantic's location also names the branches of unions, which mean nothing to a user.
    keys = []
    for part in error["loc"]:
        if isinstance(config, dict) and (part in config or error["type"] == "missing"):
            keys.append(str(part))
            config = config.get(part, {})
    key = ".".join(keys)
    if error["type"] == "missing":
        return f"`{key}` is required."
    if error["type"] == "value_error":
        return (f"{key}: " if key else "") + str(error["ctx"]["error"])
    wanted = re.sub(r" or instance of \w+", "", error["msg"]).replace("Input should", "should")
    return f"{key}: {error['input']!r:.80} is not usable ({wanted})."
