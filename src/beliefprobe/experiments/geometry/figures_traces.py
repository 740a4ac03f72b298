"""Figures of belief states against traces, and of single tokens along a text."""

import pandas as pd
from matplotlib.ticker import NullFormatter, ScalarFormatter

from beliefprobe.experiments.geometry.figures_nulls import (
    STUDY,
    Captioned,
    colour_bar,
    dots_with_null,
    heatmap,
    map_panels,
    null_band,
    title,
)
from beliefprobe.report.figures.style import CLASSES, GREY, Panels, band, colour, guide
from beliefprobe.report.rows import Tables
from beliefprobe.stats.auc import CHANCE

UNITS = {
    "prompt_end": "prompt's end",
    "response_mean": "trace mean",
    "response_token": "trace token",
}
BASES = {"assessment": colour(0), "execution": colour(1), "random": GREY}


def _spectrum(table: pd.DataFrame, _: Tables) -> Captioned:
    panels = Panels(table, (*STUDY, "scaling"), height=2.4, share_y=True, columns=2)
    for axes, rows in panels:
        title(axes, rows, f"{rows.scaling.iloc[0]}, layer {rows.layer.iloc[0]}")
        guide(axes, y=0.9)
        for (unit, label), curve in rows.groupby(["unit", "label"], sort=False):
            shade, name = colour(list(UNITS).index(unit)), UNITS[unit]
            class_name = CLASSES[label][0]
            line = "-" if label else "--"
            axes.plot(curve.components, curve.value, line, c=shade, label=f"{name}, {class_name}")
            if label:
                axes.plot(curve.components, curve["null"], ":", c=shade, label=f"{name}, null")
        axes.set(xscale="log", ylim=(0, 1.02))
        axes.xaxis.set_major_formatter(ScalarFormatter())
    return panels.finish("Principal components", "Cumulative share of variance"), (
        "Variance held by the leading components, for equally many states of each kind. The null "
        "shuffles each feature of the correct class on its own: it is what the sample size allows."
    )


def _participation(table: pd.DataFrame, _: Tables) -> Captioned:
    classes = table.label.map({label: name for label, (name, _) in CLASSES.items()})
    table = table.assign(states=table.unit.map(UNITS) + ", " + classes)
    panels = Panels(table, (*STUDY, "scaling"), height=2.4, columns=2)
    for axes, rows in panels:
        title(axes, rows, f"{rows.scaling.iloc[0]}, layer {rows.layer.iloc[0]}")
        dots_with_null(axes, rows, "states", "bias-corrected", "features shuffled")
        axes.plot(rows.plain, range(len(rows)), "k|", ms=7, label="plain")
        axes.set_xscale("log")
        axes.xaxis.set(major_formatter=ScalarFormatter(), minor_formatter=NullFormatter())
        axes.set_xlim(left=1, right=2 * max(5, rows.value.max(), rows["null"].max()))
        axes.tick_params(labelleft=panels.column(axes) == 0)
    return panels.finish("Participation ratio", ""), (
        "The effective number of dimensions, with 95% jackknife intervals, for equally many states "
        "of each kind. The null keeps each feature's variance and removes all correlation."
    )


def _trajectory(table: pd.DataFrame, _: Tables) -> Captioned:
    panels = Panels(table, (*STUDY, "variant"), height=2.4, share_y=True)
    for axes, rows in panels:
        title(axes, rows, f"{rows.variant.iloc[0].replace('_', ' ')}, layer {rows.layer.iloc[0]}")
        guide(axes, x=-0.5)
        for basis, curve in rows.groupby("basis", sort=False):
            band(axes, curve, "token", "value", BASES[basis], f"{basis} basis")
            if basis != "random":
                null_band(axes, curve[curve.token >= 0], "token", f"{basis}, copied", BASES[basis])
        axes.set_ylim(0, 1.02)
    return panels.finish("Token, from the response's start", "Subspace fit", integer_x=True), (
        "The share of a token's state within the basis of last prompt tokens (assessment) and of "
        "response tokens (execution), both from other problems, with 95% intervals. Dashed: a "
        "response copied from another problem. Token -1 fits the assessment basis by construction."
    )


def _formation(table: pd.DataFrame, _: Tables) -> Captioned:
    kinds = {
        "correct, to their centroid": table.assign(value=table.to_correct),
        "wrong, to their centroid": table.assign(value=table.to_wrong),
        "own centroid less the other": table,
        "the same, shuffled labels": table.assign(value=table["null"]),
    }
    panels = map_panels(kinds)
    for axes, rows in panels:
        column = list(kinds).index(rows.kind.iloc[0])
        if column < 2:
            cosines = rows[["to_correct", "to_wrong"]].to_numpy()
            style = {"vmin": min(0, cosines.min()), "vmax": 1, "cmap": "viridis"}
        else:
            same_study = table.merge(rows[list(STUDY)].head(1))
            reach = same_study[["value", "null"]].abs().to_numpy().max() or 1
            style = {"vmin": -reach, "vmax": reach, "cmap": "RdBu_r"}
        image = heatmap(axes, rows, "layer", "place", **style)
        if column == 2:
            clear = (rows.auc_low > CHANCE).to_numpy()
            x, y = pd.factorize(rows.layer, sort=True)[0], pd.factorize(rows.place)[0]
            axes.plot(x[clear], y[clear], "k.", ms=2.5, label="AUC above chance")
        if column % 2:
            colour_bar(axes, image, "Cosine" if column == 1 else "Difference in cosine")
    return panels.finish("Layer", "Share of the question read"), (
        "The cosine of states within the question to the class centroids at the prompt's end, "
        "which come from other folds. Dots mark where the difference tells the classes apart, by a "
        "95% interval that is not corrected for the number of cells."
    )


FIGURES = {
    "spectrum": ("spectrum", _spectrum),
    "participation": ("participation", _participation),
    "trajectory": ("trajectory", _trajectory),
    "formation": ("formation", _formation),
}
