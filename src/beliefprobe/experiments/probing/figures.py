"""Figures of the probes and their controls."""

from collections.abc import Iterator
from typing import Any

from beliefprobe.report.figures.style import (
    CLASSES,
    GREY,
    Drawing,
    Panels,
    band,
    colour,
    dots,
    guide,
)
from beliefprobe.report.rows import Tables, usable
from beliefprobe.stats.auc import CHANCE

SUBSETS = ["all", "curated"]
CONTROL_LINES: dict[str, Any] = {
    "bag_of_words": "--",
    "length": "-.",
    "novel_words": ":",
    "source": (0, (6, 2, 1, 2, 1, 2)),
}
MAX_SOURCES, MAX_NAME_LENGTH = 12, 30


def draw(tables: Tables) -> Iterator[Drawing]:
    """Draws the AUC by method, source, layer and position, and each class's length."""
    for drawer in (_methods, _sources, _layers, _positions, _lengths):
        yield from drawer(tables)


def _methods(tables: Tables) -> Iterator[Drawing]:
    table = tables["summary"].query("status == 'ok' and subset in @SUBSETS")
    if table.empty:
        return
    order = list(table.method.unique())
    panels = Panels(table, height=0.9 + 0.26 * len(order), share_y=True)
    for axes, rows in panels:
        guide(axes, x=CHANCE)
        dots(axes, rows, "method", order, "auc", "subset")
    caption = "Each method's held-out AUC with its 95% interval. Chance is 0.5."
    yield Drawing("methods", "summary", caption, panels.finish("AUC", ""))


def _sources(tables: Tables) -> Iterator[Drawing]:
    if (table := usable(tables["by_source"], subset="all")).empty:
        return
    # Within one source, that control is a constant.
    table = table[table.method != "source"]
    methods = list(table.method.unique())
    rows_shown = min(MAX_SOURCES, table.groupby("dataset").source.nunique().max())
    panels = Panels(table, height=0.9 + 0.1 * (len(methods) + 1) * rows_shown, columns=2)
    for axes, rows in panels:
        order = list(rows.groupby("source").n.max().nlargest(MAX_SOURCES).index)
        guide(axes, x=CHANCE)
        dots(axes, rows[rows.source.isin(order)], "source", order, "auc", "method", methods)
        axes.set_yticklabels([_shortened(source) for source in order])
    caption = (
        "Each method's held-out AUC within each source, where knowing the source is no help, with "
        f"95% intervals. At most the {MAX_SOURCES} largest sources are drawn."
    )
    yield Drawing("sources", "by_source", caption, panels.finish("AUC", ""))


def _shortened(name: str) -> str:
    name = " ".join(name.split())
    return name if len(name) <= MAX_NAME_LENGTH else name[: MAX_NAME_LENGTH - 1] + "…"


def _layers(tables: Tables) -> Iterator[Drawing]:
    primary = tables["datasets"][["model", "dataset", "primary"]]
    table = tables["probes"].merge(primary)
    table = table.query("status == 'ok' and subset == 'all' and position == primary")
    if table.empty:
        return
    controls = tables["summary"].query("subset == 'all'").set_index(["model", "dataset", "method"])
    panels, probes = Panels(table, share_y=True), list(table.probe.unique())
    for axes, rows in panels:
        guide(axes, y=CHANCE)
        for probe, curve in rows.groupby("probe", sort=False):
            band(axes, curve, "layer", "auc", colour(probes.index(probe)), str(probe))
        model, dataset = rows.model.iloc[0], rows.dataset.iloc[0]
        for method, style in CONTROL_LINES.items():
            if level := controls.auc.get((model, dataset, method)):
                axes.axhline(level, color=GREY, ls=style, lw=1, label=method)
    caption = (
        "Held-out AUC by layer at the primary position, with 95% intervals. The top of a curve is "
        "optimistic, as it is chosen on the test rows; the summary's estimates are not."
    )
    yield Drawing("layers", "probes", caption, panels.finish("Layer", "AUC", integer_x=True))


def _positions(tables: Tables) -> Iterator[Drawing]:
    table = tables["positions"].query("status == 'ok' and subset in @SUBSETS")
    if table.position.nunique() < 2:
        return
    probe = table.groupby("method", sort=False).position.nunique().idxmax()
    table = table[table.method == probe]
    order = list(table.position.unique())
    panels = Panels(table, height=0.9 + 0.26 * len(order), share_y=True)
    for axes, rows in panels:
        guide(axes, x=CHANCE)
        dots(axes, rows, "position", order, "auc", "subset")
    caption = f"The {probe} probe by token position, each at layers chosen in the training folds."
    yield Drawing("positions", "positions", caption, panels.finish("AUC", ""))


def _lengths(tables: Tables) -> Iterator[Drawing]:
    table = tables["lengths"]
    if table.empty:
        return
    panels = Panels(table)
    for axes, rows in panels:
        width = (rows.tokens_to - rows.tokens_from).iloc[0] + 1
        starts = range(rows.tokens_from.min(), rows.tokens_from.max() + 1, width)
        edges = [start - 0.5 for start in (*starts, starts[-1] + width)]
        for (subset, label), part in rows.groupby(["subset", "label"]):
            name, shade = CLASSES[label]
            counts = part.set_index("tokens_from").rows.reindex(starts, fill_value=0)
            filled = subset == "all"
            style = {"alpha": 0.25 if filled else 1, "ls": "-" if label else "--", "lw": 1.4}
            density = counts / counts.sum() / width
            steps = axes.stairs(density, edges, color=shade, label=f"{name}, {subset}", fill=filled)
            steps.set(**style)
    caption = (
        "Each class's length before curation (filled) and after it (lines): of the response where "
        "the data gives one, and of the prompt otherwise."
    )
    yield Drawing("lengths", "lengths", caption, panels.finish("Tokens", "Density", integer_x=True))
