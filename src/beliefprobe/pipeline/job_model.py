"""Loads the model that a job's settings name."""

from pathlib import Path

from beliefprobe.engine.job import Job
from beliefprobe.lm.load import LanguageModel, load_model
from beliefprobe.pipeline.weights import model_folder


def load_job_model(
    job: Job, folder: Path | None = None, to_decode: bool = False, to_train: bool = False
) -> LanguageModel:
    """Loads the job's model, or in its place the adapter in `folder`, and logs its path."""
    settings = job.settings
    folder = folder or model_folder(job.work, settings["model"])
    lm = load_model(folder, settings["dtype"], to_decode, to_train, settings.get("fast_path", True))
    devices = sorted({str(device) for device in lm.block_devices})
    job.record(path=lm.path.name, reason=lm.path.reason, devices=devices)
    return lm
