"""One probe at one layer, for each subset and position."""

import importlib
from functools import partial
from typing import Any

import numpy as np

from beliefprobe.core.store import NAME, Store
from beliefprobe.engine.job import Job
from beliefprobe.pipeline.fits import Fit, save_fits
from beliefprobe.pipeline.specs import ProbeSpec
from beliefprobe.pipeline.subsets import CUT_OFF_AS_WRONG, cv_splits, read_examples
from beliefprobe.probes.base import settings_of
from beliefprobe.probes.nested import validate


def check(job: Job, spec: ProbeSpec) -> None:
    """Builds a user's classifier with each of its settings."""
    for setting in settings_of(dict(spec.grid)):
        importlib.import_module(spec.probe_module).build(spec.estimator, setting, seed=0)


def run(job: Job, spec: ProbeSpec) -> None:
    layer = int(job.part)
    probe = importlib.import_module(spec.probe_module).score
    if spec.estimator:
        probe = partial(probe, spec.estimator)
    grid, primary = settings_of(dict(spec.grid)), spec.primary
    options: dict[str, Any] = {"seed": spec.seed, "threads": job.threads, "gpu": spec.gpu}
    subsets = cv_splits(read_examples(spec.examples.folder), primary)
    store, fits = Store(spec.store / NAME), {}
    for position in spec.positions:
        if position in store.positions:
            features = store.read(position, layer)
        elif position == primary:
            features = np.full((len(subsets["all"].labels), 1), np.nan)
        else:
            continue
        present = ~np.isnan(features[:, 0])
        features[~present] = 0
        for subset, whole in subsets.items():
            if subset != CUT_OFF_AS_WRONG or (spec.cut_off_both_ways and position == primary):
                split = whole.only(present)
                enough = split.status == "ok"
                validated = validate(probe, grid, features, split, **options) if enough else None
                fits[subset, position] = Fit(present, validated)
                job.note(f"{subset}, {position}: {split.status}")
    save_fits(job.folder, layer, fits)
