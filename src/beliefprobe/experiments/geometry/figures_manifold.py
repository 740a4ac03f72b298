"""Figures of the correctness subspace: its size, its course through the layers, and its bend."""

import pandas as pd

from beliefprobe.config.paper import PAPER_K
from beliefprobe.experiments.geometry.figures_nulls import (
    STUDY,
    Captioned,
    dot_height,
    dots_with_null,
    layer_maps,
    null_band,
)
from beliefprobe.experiments.geometry.names import MAX_K
from beliefprobe.report.figures.style import Panels, band, colour, dots, guide
from beliefprobe.report.rows import Tables
from beliefprobe.stats.auc import CHANCE

SHOWN_SIZES = (PAPER_K, 1, MAX_K)
K_TICKS = [1, 2, 4, 8, 16, 32]
SPACES = {"raw": "full, raw", "standardised": "full, standardised", "pca": "PCA", "pls": "PLS"}
MEASURES = {
    "auc": "AUC",
    "intrinsic_dimension": "Intrinsic dimension",
    "direction_similarity": "Cosine between layers' directions",
}


def _dimension_sweep(table: pd.DataFrame, _: Tables) -> Captioned:
    panels = Panels(table, share_y=True)
    for axes, rows in panels:
        guide(axes, y=CHANCE)
        band(axes, rows, "k", "value", colour(0), "PLS probe")
        band(axes, rows, "k", "full_width", colour(1), "tuned, full width")
        null_band(axes, rows, "k", "one planted shift")
        axes.set_xscale("log", base=2)
        axes.set_xticks(K_TICKS, map(str, K_TICKS))
    return panels.finish("PLS components", "AUC"), (
        "Held-out AUC by number of PLS components, at layers chosen in the training folds, with "
        "95% intervals. The dashed curve has a single planted direction, matched in AUC at five "
        "components: a shape that it shares says nothing of the signal's dimension."
    )


def _layer_sweep(table: pd.DataFrame, _: Tables) -> Captioned:
    panels = Panels(table, share_y=True)
    for axes, rows in panels:
        for index, size in enumerate(SHOWN_SIZES):
            band(axes, rows[rows.k == size], "layer", "value", colour(index), f"k = {size}")
        null_band(axes, rows.dropna(subset="null"), "layer", "shuffled labels")
    caption = "Held-out AUC of the PLS probe with k components by layer, with 95% intervals."
    return panels.finish("Layer", "AUC", integer_x=True), caption


def _gains(table: pd.DataFrame, _: Tables) -> Captioned:
    panels = Panels(table, height=dot_height(table.choice) + 0.3)
    for axes, rows in panels:
        guide(axes, x=0)
        named = rows.assign(choice="from choosing " + rows.choice)
        dots(axes, named, "against", list(rows.against), "value", "choice")
    return panels.finish("Gain in AUC", "Against"), (
        "What five PLS components at the chosen layer gain over another layer, and over one "
        "component, with paired 95% intervals."
    )


def _mean_difference(table: pd.DataFrame, _: Tables) -> Captioned:
    panels = Panels(table.replace({"space": SPACES}), height=dot_height(table.space), share_y=True)
    for axes, rows in panels:
        guide(axes, x=CHANCE)
        dots_with_null(axes, rows, "space", "true labels", "shuffled labels")
    return panels.finish("AUC", "Space"), (
        "Held-out AUC along the difference of the class means, with 95% intervals. PCA and PLS "
        "keep five components of the standardised states."
    )


def _curvature(table: pd.DataFrame, _: Tables) -> Captioned:
    panels = Panels(table.replace({"space": SPACES}), height=dot_height(table.space))
    for axes, rows in panels:
        dots_with_null(axes, rows, "space", "held-out states", "flat Gaussian")
    return panels.finish("Geodesic / Euclidean distance", "Space"), (
        "Path length on a graph of ten neighbours over straight distance, in eight components, "
        "with 95% intervals over folds. Only a ratio above the Gaussian's, which has the same "
        "covariance and size, shows a bend."
    )


def _intrinsic_dimension(table: pd.DataFrame, _: Tables) -> Captioned:
    panels = Panels(table)
    for axes, rows in panels:
        band(axes, rows, "layer", "value", colour(0), "states")
        null_band(axes, rows, "layer", "Gaussian twin")
        axes.set_ylim(bottom=0)
    return panels.finish("Layer", "Intrinsic dimension", integer_x=True), (
        "Levina and Bickel's estimate from ten neighbours, with 95% intervals, beside as many "
        "points from a Gaussian of the same covariance."
    )


def _direction_similarity(table: pd.DataFrame, _: Tables) -> Captioned:
    kinds = {"true labels": table, "shuffled labels": table.assign(value=table["null"])}
    return layer_maps(kinds, "Cosine", vmin=-1, vmax=1, cmap="RdBu_r"), (
        "The cosine between the PLS probe's directions at two layers. Layers share their residual "
        "stream, so directions fitted to shuffled labels agree too."
    )


def _phases(table: pd.DataFrame, _: Tables) -> Captioned:
    panels = Panels(table, (*STUDY, "measure"), height=dot_height(table.phase))
    for axes, rows in panels:
        dots_with_null(axes, rows, "phase", "measured", "null")
    figure = panels.finish("", "Depth")
    for axes, rows in panels:
        first = rows.iloc[0]
        axes.set(xlabel=MEASURES[first.measure], title=f"{first.model} · {first.dataset}")
    return figure, (
        "Means over the layers of three phases of depth, with 95% intervals. The null is shuffled "
        "labels, or for the dimension a Gaussian of the same covariance."
    )


FIGURES = {
    "dimension_sweep": ("dimension_sweep", _dimension_sweep),
    "layer_sweep": ("layer_sweep", _layer_sweep),
    "gains": ("gains", _gains),
    "mean_difference": ("mean_difference", _mean_difference),
    "curvature": ("curvature", _curvature),
    "intrinsic_dimension": ("intrinsic_dimension", _intrinsic_dimension),
    "direction_similarity": ("direction_similarity", _direction_similarity),
    "phases": ("phases", _phases),
}
