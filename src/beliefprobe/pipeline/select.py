"""Chooses each fold's layer and settings on the other folds, and tabulates one probe."""

import json

import numpy as np
import pandas as pd

from beliefprobe.engine.job import Job
from beliefprobe.pipeline.fits import load_fits
from beliefprobe.pipeline.subsets import designs, measure, read_examples
from beliefprobe.probes.base import settings_of
from beliefprobe.probes.nested import select


def run(job: Job) -> None:
    layers, primary = job.settings["layers"], job.settings["primary"]
    grid = [json.dumps(each) for each in settings_of(dict(job.settings["grid"]))]
    subsets = designs(read_examples(job.inputs["examples"]), primary)
    by_layer = [load_fits(job.inputs["fits"], layer) for layer in layers]
    probes, positions, choices, curves, scores = [], [], [], [], {}
    for (subset, position), first in by_layer[0].items():
        view, design = {"subset": subset, "position": position}, subsets[subset].only(first.present)
        fitted = [each for fits in by_layer if (each := fits[subset, position].validated)]
        if not fitted:
            probes += [view | {"layer": layer} | measure(design, None) for layer in layers]
            positions.append(view | measure(design, None))
            continue
        selected = select(fitted, design)
        positions.append(view | measure(design, selected.scores))
        for layer, each in zip(layers, fitted, strict=True):
            probes.append(view | {"layer": layer} | measure(design, each.scores))
            if position == primary:
                aucs = zip(grid, np.nanmean(each.outer, 0), strict=True)
                curves += [view | {"layer": layer, "setting": s, "auc": auc} for s, auc in aucs]
        chosen = zip(np.unique(design.folds), selected.candidates, selected.settings, strict=True)
        choices += [
            view | {"fold": f, "layer": layers[c], "setting": grid[s]} for f, c, s in chosen
        ]
        if position == primary:
            scores[subset] = np.where(first.present, selected.scores, np.nan)
    by_position = pd.DataFrame(positions)
    job.save("probes", pd.DataFrame(probes).drop(columns="positive_rate"))
    job.save("positions", by_position)
    job.save("summary", by_position[by_position.position == primary].drop(columns="position"))
    job.save("choices", pd.DataFrame(choices))
    job.save("settings", pd.DataFrame(curves))
    job.save("scores", pd.DataFrame(scores))
