"""TO BE CONVERTED: see `git show layout:src/beliefprobe/experiments/geometry/plan.py`."""

from beliefprobe.experiments.geometry.settings import GeometrySettings
from beliefprobe.pipeline.experiment import Experiment

EXPERIMENT = Experiment("geometry", lambda *_: [], [], GeometrySettings, scored=False)
