"""How the two classes lie to one another: kernel alignment by layer, and pictures in a plane."""

import numpy as np
import pandas as pd

from beliefprobe.experiments.geometry.samples import MAX_PAIRED, NO_VARIANCE, Tables, no_estimate
from beliefprobe.geometry.cka import ESTIMATORS, between_classes, cka
from beliefprobe.geometry.embedding import embed, neighbour_agreement
from beliefprobe.geometry.gram import gram_of
from beliefprobe.pipeline.probed_data import ProbedData
from beliefprobe.stats.intervals import Estimate, columns, columns_with_null


def alignment(data: ProbedData) -> Tables:
    data = data.balanced(MAX_PAIRED)
    correct, size = data.split.correct, len(data.rows)
    grams = np.empty((len(data.store.layers), size, size), np.float32)
    for index, layer in enumerate(data.store.layers):
        gram = gram_of(data.states(layer))
        grams[index] = gram / (gram.diagonal().mean() or 1)
    between, null = between_classes(grams, correct, data.rng())
    found = {}
    for name, members in (("correct", correct), ("wrong", ~correct)):
        within = cka(grams, np.flatnonzero(members), np.flatnonzero(members))
        found[name] = Estimate(within, np.nan * within, np.nan * within)
    cells = pd.MultiIndex.from_product(
        [ESTIMATORS, data.store.layers, data.store.layers],
        names=["estimator", "layer", "other_layer"],
    ).to_frame(index=False)
    table = pd.concat(
        cells.assign(
            classes=name, **{k: v.ravel() for k, v in columns_with_null(value, null).items()}
        )
        for name, value in (found | {"between": between}).items()
    )
    table = table[["classes", *table.columns.drop("classes")]]
    status = np.where(table.value.isna(), NO_VARIANCE, "ok")
    return {"cka": table.assign(n=size // 2, status=status)}


def pictures(data: ProbedData) -> Tables:
    data = data.balanced(MAX_PAIRED)
    correct, gram = data.split.correct, gram_of(data.states(data.usual_layer))
    if not gram.any():
        return no_estimate(NO_VARIANCE, "embedding", "neighbours")
    points, agreements = [], []
    for method, plane in embed(gram, data.seed).items():
        whose = {"layer": data.usual_layer, "method": method}
        placed = {
            "row": data.rows,
            "label": correct.astype(int),
            "x": plane[:, 0],
            "y": plane[:, 1],
        }
        points.append(pd.DataFrame(whose | placed))
        value, null = neighbour_agreement(plane, correct, data.prompts, data.rng())
        agreements.append(whose | {"value": value} | columns("null", null) | {"n": len(plane)})
    return {"embedding": pd.concat(points), "neighbours": pd.DataFrame(agreements)}
