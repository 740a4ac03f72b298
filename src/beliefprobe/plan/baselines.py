"""Plans the baselines experiment."""

from beliefprobe.plan.experiment import Experiment

EXPERIMENT = Experiment("baselines", lambda planner, probed: [], tables=[])
