"""Settings of the transfer experiment."""

from pydantic import Field

from beliefprobe.config.base import Settings
from beliefprobe.config.dataset import DatasetName


class TransferSettings(Settings):
    """Probes moved between data sets and between models."""

    datasets: list[DatasetName] | None = None
    """The data sets that take part. By default, all that are not combined from others."""
    rows: int = Field(default=4000, ge=40)
    """The most rows of each data set that are used."""
    given: dict[DatasetName, DatasetName] = Field(default={})
    """For a data set that the model answers, the one with given answers to set beside it. By
    default, one with the same preset."""
