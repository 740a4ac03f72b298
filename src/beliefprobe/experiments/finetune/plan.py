"""TO BE CONVERTED: see `git show layout:src/beliefprobe/experiments/finetune/plan.py`."""

from beliefprobe.experiments.finetune.settings import FinetuneSettings
from beliefprobe.pipeline.experiment import Experiment

EXPERIMENT = Experiment("finetune", lambda *_: [], [], FinetuneSettings, scored=True)
