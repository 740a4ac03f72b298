"""Figures of the baselines beside the probe."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.ticker import NullLocator

from beliefprobe.report.figures.style import Drawing, band, colour, dots, guide, panels_by_dataset
from beliefprobe.report.rows import Tables, usable
from beliefprobe.stats.auc import CHANCE

FAMILIES = {
    "classifier": "classifier in 8-D PLS",
    "unsupervised": "unsupervised",
    "output": "output",
    "sampling": "sampling",
    "text": "text alone",
}


def draw(tables: Tables) -> Iterator[Drawing]:
    """Draws the AUC of each baseline, by the number of labels, and on paraphrases."""
    drawers = {"baselines": _baselines, "few_labels": _few_labels, "paraphrases": _paraphrases}
    for name, drawer in drawers.items():
        if len(table := usable(tables[name])):
            yield drawer(table)


def _baselines(table: pd.DataFrame) -> Drawing:
    order = []
    for family in FAMILIES:
        order += list(table.method[table.family == family].unique())
    panels = panels_by_dataset(table, height=0.7 + 0.16 * len(order))
    for axes, rows in panels:
        guide(axes, x=CHANCE)
        heights = rows.method.map(order.index)
        for index, (family, label) in enumerate(FAMILIES.items()):
            if len(part := rows[rows.family == family]):
                axes.hlines(heights[part.index], part.auc_low, part.auc_high, color=colour(index))
                axes.plot(part.auc, heights[part.index], "o", color=colour(index), label=label)
        axes.plot(rows.probe_auc, heights, "k|", ms=7, label="probe, like for like")
        axes.set_yticks(range(len(order)), order)
        axes.set(xlim=(0, 1.02), ylim=(len(order) - 0.5, -0.5))
    caption = (
        "Each baseline's held-out AUC with its 95% interval. The tick is the 8-D PLS logistic "
        "probe on the same rows, having read as much of the text as that baseline."
    )
    return Drawing("baselines", "baselines", caption, panels.finish("AUC", ""))


def _few_labels(table: pd.DataFrame) -> Drawing:
    panels = panels_by_dataset(table.astype({"labels": int}), height=2)
    for axes, rows in panels:
        guide(axes, y=CHANCE)
        for index, (method, curve) in enumerate(rows.groupby("method", sort=False)):
            band(axes, curve, "labels", "auc", colour(index), str(method))
        axes.set_xscale("log")
        drawn = rows.labels[~rows.all_labels.astype(bool)].unique()
        axes.set_xticks(drawn, map(str, drawn))
        axes.xaxis.set_minor_locator(NullLocator())
    caption = (
        "Held-out AUC against the number of labels, with 95% intervals. Those labels alone choose "
        "the layer and fit each method. The last point uses all training rows."
    )
    return Drawing("few_labels", "few_labels", caption, panels.finish("Labels", "AUC"))


def _paraphrases(table: pd.DataFrame) -> Drawing:
    panels, order = panels_by_dataset(table, height=1.3), list(table.method.unique())
    for axes, rows in panels:
        guide(axes, x=CHANCE)
        dots(axes, rows.assign(series="paraphrased"), "method", order, "auc", "series")
        axes.plot(rows.auc_original, rows.method.map(order.index), "k|", ms=9, label="as given")
    caption = "AUC on paraphrases, with 95% intervals, after training on the answers as given."
    return Drawing("paraphrases", "paraphrases", caption, panels.finish("AUC", ""))
