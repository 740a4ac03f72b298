"""Settings of the baselines experiment."""

from beliefprobe.config.base import Settings


class BaselinesSettings(Settings):
    pass
