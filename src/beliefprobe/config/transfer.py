"""Settings of the transfer experiment."""

from beliefprobe.config.base import Settings


class TransferSettings(Settings):
    pass
