"""Figures of the borderline, the clusters and their removal, each beside its control."""

from collections.abc import Iterator
from itertools import cycle

import numpy as np
import pandas as pd

from beliefprobe.report.figures.style import GREY, Drawing, Panels, colour, dots, guide
from beliefprobe.report.rows import Tables

SIMILARITIES = {"across": "low with high", "within_high": "among high", "within_low": "among low"}
AXES = {"high": "Texts above the borderline", "layer": "Layer"}
KINDS = {"high": "high: {}", "near": "low, near {}", "other": "other low"}
UNCLUSTERED = {"low": ("low", "#BBBBBB"), "high": ("high, no cluster", "black")}
MARKERS = "osD^vP*X"


def draw(tables: Tables) -> Iterator[Drawing]:
    """Draws the search for a borderline, the sources, the clusters and their removal."""
    drawers = {
        "source_decodability": _sources,
        "score_similarity": _matrix,
        "cluster_map": _map,
        "removal": _removal,
    }
    if len(curves := tables["borderline_curves"]):
        for along in AXES:
            yield _search(curves[curves.along == along], along)
    for name, drawer in drawers.items():
        if len(tables[name]):
            yield drawer(tables[name])


def _search(table: pd.DataFrame, along: str) -> Drawing:
    table = table.assign(study=table.model + " · " + table.dataset + "\n" + table.states)
    panels = Panels(table, ("study",))
    for axes, rows in panels:
        x = rows[along]
        bounds = (rows.shuffled_low, rows.shuffled_high)
        axes.fill_between(x, *bounds, color=GREY, alpha=0.3, lw=0, label="low with high, shuffled")
        for index, (column, label) in enumerate(SIMILARITIES.items()):
            axes.plot(x, rows[column], color=colour(index), label=label)
        least = rows.across.argmin()
        axes.plot(x.iloc[least], rows.across.iloc[least], "o", color="black", label="least")
    other = "layer" if along == "high" else "borderline"
    caption = (
        f"Mean correlation between texts, at the best {other}. The band holds 95% of shuffles of "
        "the scores."
    )
    figure = panels.finish(AXES[along], "Mean correlation", integer_x=True)
    return Drawing(f"borderline_by_{along}", "borderline_curves", caption, figure)


def _sources(table: pd.DataFrame) -> Drawing:
    panels = Panels(table, height=1.6)
    for axes, rows in panels:
        dots(axes, rows, "reader", list(rows.reader.unique()), "accuracy", "removal")
        axes.axvline(rows.chance.iloc[0], color=GREY, ls=":", label="chance")
        axes.set_xlim(0, 1.02)
    caption = "How well a text's source can be told, before and after removing the sources' means."
    figure = panels.finish("Balanced accuracy", "")
    return Drawing("source_decodability", "source_decodability", caption, figure)


def _matrix(table: pd.DataFrame) -> Drawing:
    panels = Panels(table, height=3.6)
    for axes, rows in panels:
        matrix = rows.pivot(index="rank", columns="other_rank", values="correlation")
        reach = np.abs(matrix.to_numpy()).max()
        mesh = axes.pcolormesh(
            matrix.columns, matrix.index, matrix, cmap="RdBu_r", vmin=-reach, vmax=reach
        )
        axes.set_aspect("equal")
        panels.figure.colorbar(mesh, ax=axes, label="Mean correlation")
    caption = "Correlation between texts in order of rising score, with source means taken out."
    figure = panels.finish("Rank of the score", "Rank of the score")
    return Drawing("score_similarity", "score_similarity", caption, figure)


def _map(table: pd.DataFrame) -> Drawing:
    panels = Panels(table, height=3.6)
    markers = dict(zip(sorted(set(table.source)), cycle(MARKERS)))
    for axes, rows in panels:
        for (side, number), part in rows.groupby(["side", "cluster"]):
            name, shade = (
                (part.cluster_name.iloc[0], colour(number - 1)) if number else UNCLUSTERED[side]
            )
            axes.fill([], [], color=shade, label=name)
            for source, texts in part.groupby("source"):
                axes.plot(texts.x, texts.y, markers[source], color=shade, ms=5)
        if 1 < len(markers) <= len(MARKERS):
            for source, marker in markers.items():
                axes.plot([], [], marker, color=GREY, mfc="none", ms=5, label=source)
        axes.set(xticks=[], yticks=[])
    caption = (
        "t-SNE of the high texts and some low ones, with colour for the cluster and shape for the "
        "source. The best split is shown whether or not it beats its control."
    )
    return Drawing("cluster_map", "cluster_map", caption, panels.finish("", ""))


def _removal(table: pd.DataFrame) -> Drawing:
    texts = [KINDS[row.kind].format(row.cluster_name) for row in table.itertuples()]
    table = table.assign(
        texts=texts,
        vector="without " + table.removed_name,
        delta_low=table.delta - table["sem"],
        delta_high=table.delta + table["sem"],
    )
    panels = Panels(table, height=1.2 + 0.3 * (2 * table.removed.max() + 1))
    for axes, rows in panels:
        kinds = rows.drop_duplicates("texts")
        widths = kinds.random_high - kinds.random_low
        places, label = range(len(kinds)), "random direction"
        axes.barh(places, widths, 0.8, kinds.random_low, color=GREY, alpha=0.2, label=label)
        axes.use_sticky_edges = False
        guide(axes, x=0)
        dots(axes, rows, "texts", list(kinds.texts), "delta", "vector")
    caption = (
        "Change in RMSE when a cluster's vector is projected out, with one standard error. The "
        "band is where 95% of random directions would fall."
    )
    return Drawing("removal", "removal", caption, panels.finish("Change in RMSE", ""))
