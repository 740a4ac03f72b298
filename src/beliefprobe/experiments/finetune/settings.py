"""Settings of the finetune experiment."""

from typing import Literal

from pydantic import Field, NonNegativeInt, PositiveInt

from beliefprobe.config.base import Settings


class FinetuneSettings(Settings):
    """LoRA regression and the ridge probe, for scored data."""

    epochs: NonNegativeInt = 5
    """The most passes over the training texts. With 0 no adapter is trained, and the components
    are sought in the frozen model."""
    layer: NonNegativeInt | Literal["probe", "last"] = "probe"
    """The layer that the regression head reads; blocks above it are neither run nor adapted.
    `probe` is the ridge probe's choice on the same training texts."""
    rank: PositiveInt = 8
    """Of the adapter on each linear layer."""
    learning_rate: float = Field(default=2e-4, gt=0, le=1)
    """AdamW's highest rate. It rises for a tenth of the steps, then falls to zero."""
    batch_size: PositiveInt = 16
    """Texts for each step."""
    validation: float = Field(default=0.15, ge=0, le=0.5)
    """The share of the training texts that is set aside to choose the epoch. With 0, the last
    epoch is kept."""
