"""How the two classes lie to one another: kernel alignment by layer, and maps in a plane."""

import numpy as np
import pandas as pd

from beliefprobe.experiments.geometry.pieces import NO_VARIANCE, Pieces, no_estimate
from beliefprobe.experiments.geometry.samples import MAX_PAIRED
from beliefprobe.geometry.cka import ESTIMATORS, between_classes, cka
from beliefprobe.geometry.embedding import embed, neighbour_agreement
from beliefprobe.geometry.gram import gram_of
from beliefprobe.pipeline.probed_data import ProbedData
from beliefprobe.stats.intervals import Estimate, columns, columns_with_null


def measure_cka(data: ProbedData) -> Pieces:
    """Computes CKA (Kornblith et al., 2019) for each pair of layers, within and between classes."""
    data = data.balanced(MAX_PAIRED)
    correct, size, layers = data.split.correct, len(data.rows), data.store.layers
    grams = np.empty((len(layers), size, size), np.float32)
    for index, layer in enumerate(layers):
        gram = gram_of(data.states(layer))
        grams[index] = gram / (gram.diagonal().mean() or 1)
    between, null = between_classes(grams, correct, data.rng())

    def within(members: np.ndarray) -> Estimate:
        value = cka(grams, np.flatnonzero(members), np.flatnonzero(members))
        no_bound = np.full_like(value, np.nan)
        return Estimate(value, no_bound, no_bound)

    alignments = {"correct": within(correct), "wrong": within(~correct), "between": between}
    cells = pd.MultiIndex.from_product(
        [ESTIMATORS, layers, layers], names=["estimator", "layer", "other_layer"]
    ).to_frame(index=False)
    by_classes = []
    for classes, alignment in alignments.items():
        arrays = columns_with_null(alignment, null)
        flattened = {name: array.ravel() for name, array in arrays.items()}
        by_classes.append(cells.assign(classes=classes, **flattened))
    table = pd.concat(by_classes)
    status = np.where(table.value.isna(), NO_VARIANCE, "ok")
    return {"cka": table.assign(n=size // 2, status=status)}


def measure_embeddings(data: ProbedData) -> Pieces:
    """Maps the states by t-SNE and UMAP, and counts how often neighbours there share a class."""
    data = data.balanced(MAX_PAIRED)
    correct, gram = data.split.correct, gram_of(data.states(data.usual_layer))
    if not gram.any():
        return no_estimate(NO_VARIANCE, "embedding", "neighbours")
    points, agreements = [], []
    for method, plane in embed(gram, data.seed).items():
        key = {"layer": data.usual_layer, "method": method}
        x, y = plane.T
        placed = {"row": data.rows, "label": correct.astype(int), "x": x, "y": y}
        points.append(pd.DataFrame(key | placed))
        value, null = neighbour_agreement(plane, correct, data.prompts, data.rng())
        agreements.append(key | {"value": value} | columns("null", null) | {"n": len(plane)})
    return {"embedding": pd.concat(points), "neighbours": pd.DataFrame(agreements)}
