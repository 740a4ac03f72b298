"""What planning knows of a model without loading it."""

from dataclasses import dataclass

from beliefprobe.config.model import ModelSettings

SIXTEEN_BITS_FROM = 10**9


@dataclass(frozen=True)
class ModelFacts:
    """A model's origin, shape and size."""

    source: str
    revision: str | None
    identity: str
    """Of the hub commit, or of the folder's content."""
    architecture: str
    layers: int
    width: int
    context: int | None
    parameters: int
    quantised_bytes: int | None = None
    """The size of the weights, if they stay quantised in memory."""

    def dtype(self, settings: ModelSettings) -> str:
        """Resolves the settings' `dtype`, which may be `auto`."""
        # From the model alone: a submit host and its nodes must agree.
        automatic = "bfloat16" if self.parameters >= SIXTEEN_BITS_FROM else "float32"
        return automatic if settings.dtype == "auto" else settings.dtype

    def weight_bytes(self, dtype: str) -> int:
        """Returns the memory that the weights take."""
        return self.quantised_bytes or self.parameters * (4 if dtype == "float32" else 2)
