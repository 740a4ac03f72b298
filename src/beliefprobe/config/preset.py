"""The table of known data sets."""

from functools import cache
from pathlib import Path

import yaml
from pydantic import Field

from beliefprobe.config.base import Settings


class Preset(Settings):
    hub: dict[str, str] = Field(default={})
    """Defaults for `hub`, `config` and `split`."""
    min_pool: int | None = None
    """How few hub records `limit` may hold in memory to draw from, where they are large."""
    reshape: str | None = None
    """The function that derives further columns."""
    columns: dict[str, str]
    """The column for each role."""
    given: dict[str, str] = Field(default={})
    """The further roles of a set that comes with labelled answers."""
    message: str = "{prompt}"
    """The user's turn when the model answers."""
    grader: str | None = None
    """The default grader; a scored set has none."""
    max_new_tokens: int = 256
    """The default token limit."""


@cache
def presets() -> dict[str, Preset]:
    """Reads the table of presets."""
    table = yaml.safe_load((Path(__file__).parents[1] / "data" / "presets.yaml").read_bytes())
    return {name: Preset(**entry) for name, entry in table.items()}
