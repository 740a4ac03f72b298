"""Settings of the finetune experiment."""

from beliefprobe.config.base import Settings


class FinetuneSettings(Settings):
    pass
