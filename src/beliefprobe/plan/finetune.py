"""Plans the finetune experiment."""

from beliefprobe.plan.experiment import Experiment

EXPERIMENT = Experiment("finetune", lambda planner, probed: [], tables=[])
