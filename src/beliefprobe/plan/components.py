"""Plans the components experiment."""

from beliefprobe.plan.experiment import Experiment

EXPERIMENT = Experiment("components", lambda planner, probed: [], tables=[])
