"""Figures of how the two classes lie to one another."""

import pandas as pd

from beliefprobe.experiments.geometry.figures_nulls import (
    STUDY,
    Captioned,
    layer_maps,
    null_band,
    title,
)
from beliefprobe.report.figures.style import CLASSES, Panels, band, colour, guide
from beliefprobe.report.rows import Tables

MARKERS = {1: "o", 0: "^"}


def _cka(table: pd.DataFrame, _: Tables) -> Captioned:
    plain = table[table.estimator == "plain"]
    between = plain[plain.classes == "between"]
    kinds = {
        "within correct": plain[plain.classes == "correct"],
        "within wrong": plain[plain.classes == "wrong"],
        "between classes": between,
        "between shuffled classes": between.assign(value=between["null"]),
    }
    return layer_maps(kinds, "Plain CKA", vmin=0, vmax=1, cmap="viridis"), (
        "Kernel alignment between layers. Within a class it compares a text with itself, and "
        "between classes with another text, which gives a low value whatever the labels are."
    )


def _cka_between(table: pd.DataFrame, _: Tables) -> Captioned:
    panels = Panels(table.query("classes == 'between' and layer == other_layer"))
    for axes, rows in panels:
        title(axes, rows, "")
        guide(axes, y=0)
        for index, (estimator, curve) in enumerate(rows.groupby("estimator", sort=False)):
            band(axes, curve, "layer", "value", colour(index), str(estimator))
            null_band(axes, curve, "layer", f"{estimator}, shuffled", colour(index))
    return panels.finish("Layer", "CKA between classes", integer_x=True), (
        "Kernel alignment of correct with wrong texts at the same layer, beside that with shuffled "
        "labels. Bands hold 95% of random pairings."
    )


def _embedding(table: pd.DataFrame, tables: Tables) -> Captioned:
    by = (*STUDY, "method")
    panels, agreements = Panels(table, by, height=3, columns=2), tables["neighbours"]
    for axes, rows in panels:
        agreement = agreements.merge(rows[list(by)].head(1)).iloc[0]
        layout = f"{agreement.method}, layer {agreement.layer}"
        null = f"shuffled {agreement.null_low:.2f} to {agreement.null_high:.2f}"
        title(axes, rows, f"{layout}\nagreement {agreement.value:.2f}, {null}")
        for label, (name, shade) in CLASSES.items():
            points = rows[rows.label == label]
            axes.plot(points.x, points.y, MARKERS[label], c=shade, label=name, alpha=0.6, mew=0)
        axes.set(xticks=[], yticks=[])
    return panels.finish("First coordinate", "Second coordinate"), (
        "States laid out in a plane without their labels. Agreement is the share of a point's ten "
        "nearest neighbours that are of its class, beside the 95% range for shuffled labels. "
        "UMAP has umap-learn's default graph and objective, with a batched optimiser that starts "
        "from the principal components."
    )


FIGURES = {
    "cka": ("cka", _cka),
    "cka_between": ("cka", _cka_between),
    "embedding": ("embedding", _embedding),
}
