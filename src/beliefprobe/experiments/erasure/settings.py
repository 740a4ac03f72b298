"""The settings of erasure."""

from pydantic import PositiveInt

from beliefprobe.experiments.steering.settings import InterventionSettings, Tokens


class ErasureSettings(InterventionSettings):
    """Removing a direction, from stored activations and while the model answers."""

    tokens: Tokens = "generated"
    """The tokens from which the direction is erased while the model answers."""
    rows: PositiveInt = 3000
    """Probes are refitted on at most this many rows of a data set."""
    planted: PositiveInt = 4
    """How many data sets with one planted direction the real one is compared with."""
