"""Settings of the detector."""

from typing import Annotated, Literal

from pydantic import Field, PositiveInt

from beliefprobe.config.base import Settings

Share = Annotated[float, Field(gt=0, lt=1)]


class DetectorSettings(Settings):
    """The detector that is exported, and its threshold."""

    when: Literal["auto", "before", "after"] = "auto"
    """Whether `detector/` reads the prompt alone or the answer too. `auto` is `after` where the
    data comes with responses, and `before` otherwise."""
    error_rate: Share = 0.1
    """The most that may be wrong among the rows that are not flagged. Unless this is above
    0.5, a row that is more likely wrong than right is flagged in any case."""
    confidence: Share = 0.95
    """With which the threshold holds that rate."""
    precision: Share = 0.8
    """At which the recall of errors is reported."""
    rows: int = Field(default=4000, ge=100)
    """It trains on at most this many labelled rows. All rows are scored."""
    layers: PositiveInt = 12
    """It chooses among at most this many of the study's layers, evenly spaced."""
