"""TO BE CONVERTED: see `git show layout:src/beliefprobe/experiments/detector/plan.py`."""

from beliefprobe.experiments.detector.settings import DetectorSettings
from beliefprobe.pipeline.experiment import Experiment

EXPERIMENT = Experiment("detector", lambda *_: [], [], DetectorSettings, scored=False)
