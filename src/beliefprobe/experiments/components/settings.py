"""Settings of the components experiment."""

from typing import Annotated

from pydantic import Field, PositiveInt, field_validator

from beliefprobe.config.base import Settings


class ComponentsSettings(Settings):
    """The search for components of a high score, and their removal."""

    high: int | None = Field(default=None, ge=10)
    """How many of the highest texts are clustered. By default, those above the borderline that the
    search finds."""
    most_clusters: int = Field(default=4, ge=2, le=8)
    """The number of clusters is chosen from 2 to this."""
    names: dict[PositiveInt, Annotated[str, Field(min_length=1)]] = Field(default={})
    """Names for clusters, by their number in `clusters.csv`."""
    rows: int = Field(default=2000, ge=40)
    """The most texts that are studied, as a seeded sample."""
    shuffles: int = Field(default=999, ge=99)
    """Draws from each null. Far fewer cannot give a p-value that survives Holm's correction."""
    tested: int = Field(default=200, ge=10)
    """The most texts of each kind on which a removal is tested."""
    controls: int = Field(default=10, ge=2)
    """Random directions that are removed for comparison."""

    @field_validator("names")
    @classmethod
    def _check_names(cls, names: dict[int, str]) -> dict[int, str]:
        if len(set(names.values())) < len(names):
            raise ValueError("two clusters have the same name.")
        return names
