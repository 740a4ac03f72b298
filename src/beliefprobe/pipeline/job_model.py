"""Loads the model that a job's spec names."""

from pathlib import Path

from beliefprobe.engine.job import Job
from beliefprobe.lm.load import load_model
from beliefprobe.lm.model import LanguageModel
from beliefprobe.pipeline.specs import ModelFields
from beliefprobe.pipeline.weights import model_folder


def load_job_model(
    job: Job,
    model: ModelFields,
    adapter: Path | None = None,
    to_decode: bool = False,
    to_train: bool = False,
) -> LanguageModel:
    """Loads the model, or in its place an adapter of it, and records which path it takes."""
    folder = adapter or model_folder(job.work, model.identity)
    lm = load_model(folder, model.dtype, to_decode, to_train, model.fast_path)
    devices = sorted({str(device) for device in lm.block_devices})
    job.record(path=lm.path.name, reason=lm.path.reason, devices=devices)
    return lm
