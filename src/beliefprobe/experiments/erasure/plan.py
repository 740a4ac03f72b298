"""TO BE CONVERTED: see `git show layout:src/beliefprobe/experiments/erasure/plan.py`."""

from beliefprobe.experiments.steering.settings import ErasureSettings
from beliefprobe.pipeline.experiment import Experiment

EXPERIMENT = Experiment("erasure", lambda *_: [], [], ErasureSettings, scored=False)
