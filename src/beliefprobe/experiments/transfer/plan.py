"""TO BE CONVERTED: see `git show layout:src/beliefprobe/experiments/transfer/plan.py`."""

from beliefprobe.experiments.transfer.settings import TransferSettings
from beliefprobe.pipeline.experiment import Experiment

EXPERIMENT = Experiment("transfer", lambda *_: [], [], TransferSettings, scored=False)
