"""Settings of the components experiment."""

from beliefprobe.config.base import Settings


class ComponentsSettings(Settings):
    pass
