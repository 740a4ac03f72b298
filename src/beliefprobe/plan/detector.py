"""Plans the detector experiment."""

from beliefprobe.plan.experiment import Experiment

EXPERIMENT = Experiment("detector", lambda planner, probed: [], tables=[])
