"""The settings of the geometry experiment. Each bounds its time, memory or disk."""

from pydantic import Field

from beliefprobe.config.base import Settings


class GeometrySettings(Settings):
    """The layer and the sample sizes of the geometry experiment."""

    layer: int | None = None
    """Where the measures of a single layer are taken. By default, where the training folds find
    the probe best."""
    rows: int = Field(default=2000, ge=40)
    """The most rows that a measure uses, up to half of them from each class."""
    traced: int = Field(default=400, ge=40)
    """The most of those that the model reads again, token by token."""
    window: int = Field(default=16, ge=4, le=256)
    """The tokens followed on each side of the response's start."""
