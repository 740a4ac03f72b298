"""Settings of the detector experiment."""

from beliefprobe.config.base import Settings


class DetectorSettings(Settings):
    pass
