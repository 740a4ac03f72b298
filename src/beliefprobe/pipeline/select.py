"""Chooses each fold's layer and settings on the other folds, and tabulates one probe."""

import json

import numpy as np
import pandas as pd

from beliefprobe.engine.job import Job
from beliefprobe.pipeline import tables
from beliefprobe.pipeline.fits import load_fits
from beliefprobe.pipeline.specs import SelectSpec
from beliefprobe.pipeline.subsets import cv_splits, measure, read_examples
from beliefprobe.probes.base import settings_of
from beliefprobe.probes.nested import select


def run(job: Job, spec: SelectSpec) -> None:
    layers, primary = spec.layers, spec.primary
    grid = [json.dumps(setting) for setting in settings_of(dict(spec.grid))]
    subsets = cv_splits(read_examples(spec.examples.folder), primary)
    by_layer = [load_fits(spec.fits.folder, layer) for layer in layers]
    probes, positions, choices, curves, scores = [], [], [], [], {}
    for (subset, position), first in by_layer[0].items():
        view, split = {"subset": subset, "position": position}, subsets[subset].only(first.present)
        fitted = [fit for fits in by_layer if (fit := fits[subset, position].validated)]
        if not fitted:
            probes += [view | {"layer": layer} | measure(split, None) for layer in layers]
            positions.append(view | measure(split, None))
            continue
        selected = select(fitted, split)
        positions.append(view | measure(split, selected.scores))
        for layer, fit in zip(layers, fitted, strict=True):
            probes.append(view | {"layer": layer} | measure(split, fit.scores))
            if position == primary:
                aucs = zip(grid, np.nanmean(fit.outer, 0), strict=True)
                curves += [view | {"layer": layer, "setting": s, "auc": auc} for s, auc in aucs]
        chosen = zip(np.unique(split.folds), selected.candidates, selected.settings, strict=True)
        choices += [
            view | {"fold": f, "layer": layers[c], "setting": grid[s]} for f, c, s in chosen
        ]
        if position == primary:
            scores[subset] = np.where(first.present, selected.scores, np.nan)
    by_layer_table = pd.DataFrame(probes).drop(columns="positive_rate")
    job.save_table(tables.PROBES, by_layer_table.assign(probe=spec.probe))
    by_position = pd.DataFrame(positions).assign(method=spec.probe)
    at_primary = by_position[by_position.position == primary].drop(columns="position")
    job.save_table(tables.POSITIONS, by_position)
    job.save_table(tables.SUMMARY, at_primary)
    job.save_table(tables.CHOICES, pd.DataFrame(choices).assign(method=spec.probe))
    job.save_table(tables.SETTINGS, pd.DataFrame(curves).assign(method=spec.probe))
    job.save("scores", pd.DataFrame(scores))
