"""One probe at one layer, for each subset and position."""

import importlib
from functools import partial
from pathlib import Path

import numpy as np

from beliefprobe.core.store import NAME, Store
from beliefprobe.engine.job import Job
from beliefprobe.pipeline.fits import Fit, save_fits
from beliefprobe.pipeline.subsets import CUT_OFF_AS_WRONG, designs, read_examples
from beliefprobe.probes.base import settings_of
from beliefprobe.probes.nested import validate


def check(work: Path, stage: str, marker: str) -> None:
    """Builds a user's classifier with each of its settings."""
    settings = Job.of(work, stage).settings
    for setting in settings_of(dict(settings["grid"])):
        importlib.import_module(settings["probe"]).build(settings["class"], setting, seed=0)


def run(job: Job) -> None:
    settings, layer = job.settings, int(job.part)
    probe = importlib.import_module(settings["probe"]).score
    if settings["class"]:
        probe = partial(probe, settings["class"])
    grid, primary = settings_of(dict(settings["grid"])), settings["primary"]
    options = {"seed": settings["seed"], "threads": job.threads, "gpu": settings["gpu"]}
    subsets = designs(read_examples(job.inputs["examples"]), primary)
    store, fits = Store(job.inputs["store"] / NAME), {}
    for position in settings["positions"]:
        if position in store.positions:
            features = store.read(position, layer)
        elif position == primary:
            features = np.full((len(subsets["all"].labels), 1), np.nan)
        else:
            continue
        present = ~np.isnan(features[:, 0])
        features[~present] = 0
        for subset, whole in subsets.items():
            if subset != CUT_OFF_AS_WRONG or (
                settings["cut_off_both_ways"] and position == primary
            ):
                design = whole.only(present)
                enough = design.status == "ok"
                validated = validate(probe, grid, features, design, **options) if enough else None
                fits[subset, position] = Fit(present, validated)
                job.note(f"{subset}, {position}: {design.status}")
    save_fits(job.folder, layer, fits)
