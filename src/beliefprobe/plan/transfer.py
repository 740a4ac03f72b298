"""Plans the transfer experiment."""

from beliefprobe.plan.experiment import Experiment

EXPERIMENT = Experiment("transfer", lambda planner, probed: [], tables=[])
