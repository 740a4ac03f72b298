"""TO BE CONVERTED: see `git show layout:src/beliefprobe/experiments/steering/plan.py`."""

from beliefprobe.experiments.steering.settings import SteeringSettings
from beliefprobe.pipeline.experiment import Experiment

EXPERIMENT = Experiment("steering", lambda *_: [], [], SteeringSettings, scored=False)
