"""TO BE CONVERTED: see `git show layout:src/beliefprobe/experiments/components/plan.py`."""

from beliefprobe.experiments.components.settings import ComponentsSettings
from beliefprobe.pipeline.experiment import Experiment

EXPERIMENT = Experiment("components", lambda *_: [], [], ComponentsSettings, scored=True)
