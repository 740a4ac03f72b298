"""TO BE CONVERTED: see `git show layout:src/beliefprobe/experiments/baselines/plan.py`."""

from beliefprobe.experiments.baselines.settings import BaselinesSettings
from beliefprobe.pipeline.experiment import Experiment

EXPERIMENT = Experiment("baselines", lambda *_: [], [], BaselinesSettings, scored=False)
