"""Figures of transfer, scale and the generation gap."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, LogLocator, NullLocator

from beliefprobe.core.controls import CONTROLS
from beliefprobe.experiments.transfer.names import WORDS
from beliefprobe.report.figures.style import (
    COLOURS,
    MAX_COLUMNS,
    Drawing,
    Panels,
    colour,
    dots,
    guide,
    panels_by_dataset,
)
from beliefprobe.report.rows import Tables, usable
from beliefprobe.stats.auc import CHANCE

MAX_MATRICES_PER_ROW = 4
KINDS = {"given": "sets of given texts", "own": "tasks that the model answers"}
MARKERS = "os^"
BOLD = "Bold values have a 95% interval that leaves out 0.5."


def draw(tables: Tables) -> Iterator[Drawing]:
    """Draws the transfer between data sets and between models, scaling, and the generation gap."""
    if len(cells := usable(tables["transfer"])):
        for answers, table in cells.groupby("answers", sort=False):
            yield _between_datasets(table, str(answers))
    if len(table := usable(tables["model_transfer"])):
        yield _between_models(table)
    if len(table := usable(tables["scaling"])):
        yield _scaling(table)
    if len(table := usable(tables["generation_gap"])):
        yield _gap(table)


def _between_datasets(table: pd.DataFrame, answers: str) -> Drawing:
    names = list(table.dataset.unique())
    # The first paper's probe has a tuned penalty, and the second's a fixed one.
    methods = ["full_tuned" if answers == "own" else "full", "pls", *CONTROLS]
    shown, height = table[table.method.isin(methods)], 1.3 + 0.28 * len(names)
    count = shown.method.nunique()
    panels = Panels(
        shown,
        ("model", "method"),
        height,
        share_y=True,
        columns=count if count <= MAX_MATRICES_PER_ROW else MAX_COLUMNS,
    )
    for axes, rows in panels:
        _auc_matrix(axes, rows, names, "dataset", names)
    caption = f"AUC between {KINDS[answers]}; no question is both trained and tested on. {BOLD}"
    figure = panels.finish("Tested on", "Trained on")
    return Drawing(f"transfer_{answers}", "transfer", caption, figure)


def _between_models(table: pd.DataFrame) -> Drawing:
    models = list(table.model.unique())
    sources = [*models, WORDS]
    panels = Panels(table, ("dataset",), height=1.3 + 0.25 * len(sources), share_y=True)
    for axes, rows in panels:
        _auc_matrix(axes, rows, sources, "model", models)
    caption = (
        "AUC of one model's 5-D PLS probe on another's states, through a linear map. The diagonal "
        "needs no map, and the last row maps onto a bag of words. A probe that does not beat "
        f"chance is not moved. {BOLD}"
    )
    return Drawing("model_transfer", "model_transfer", caption, panels.finish("States", "Probe"))


def _auc_matrix(
    axes: Axes, rows: pd.DataFrame, sources: list[str], target_column: str, targets: list[str]
) -> None:
    """Draws the AUC from each source (down) on each target (across)."""
    rows = rows[rows.source.isin(sources)]
    aucs = rows.pivot(index="source", columns=target_column, values="auc")
    aucs = aucs.reindex(sources, columns=targets)
    axes.imshow(aucs.to_numpy(float), cmap="RdBu", vmin=0, vmax=1, aspect="auto")
    for _, row in rows.iterrows():
        axes.text(
            targets.index(row[target_column]),
            sources.index(row.source),
            f"{row.auc:.2f}".removeprefix("0"),
            ha="center",
            va="center",
            size=min(8, 42 / len(targets)),
            weight="normal" if row.auc_low <= CHANCE <= row.auc_high else "bold",
            color="white" if abs(row.auc - CHANCE) > 0.3 else "black",
        )
    axes.set_xticks(range(len(targets)), targets, rotation=40, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(sources)), sources)
    axes.tick_params(length=0, labelsize=8)
    axes.spines[:].set_visible(False)


def _scaling(table: pd.DataFrame) -> Drawing:
    measures = {"auc": "AUC", "depth": "chosen depth"}
    both = pd.concat(
        table.assign(
            measure=label, y=table[name], y_low=table[f"{name}_low"], y_high=table[f"{name}_high"]
        )
        for name, label in measures.items()
    )
    models = list(table.sort_values("parameters").model.unique())
    panels = Panels(both, ("dataset", "measure"), height=2, share_y=True)
    for axes, rows in panels:
        if rows.measure.iloc[0] == measures["auc"]:
            guide(axes, y=CHANCE)
        for row in rows.itertuples():
            index = models.index(row.model)
            axes.vlines(row.parameters, row.y_low, row.y_high, color=colour(index))
            # The marker changes whenever the palette starts again.
            mark = MARKERS[index // len(COLOURS) % len(MARKERS)]
            axes.plot(row.parameters, row.y, mark, ms=5, color=colour(index), label=row.model)
        axes.set(xscale="log", ylim=(0, 1.03))
        axes.set_xlim(table.parameters.min() / 1.5, table.parameters.max() * 1.5)
        wide = table.parameters.max() > 20 * table.parameters.min()
        axes.xaxis.set_major_locator(LogLocator(subs=(1,) if wide else (1, 2, 5)))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.xaxis.set_minor_locator(NullLocator())
    caption = (
        "Against the model's size: the probe's AUC with its 95% interval, and the depth of the "
        "layers that the folds chose, as the median and range of their share of the blocks."
    )
    return Drawing("scaling", "scaling", caption, panels.finish("Parameters", ""))


def _gap(table: pd.DataFrame) -> Drawing:
    panels, order = panels_by_dataset(table, height=1.7), list(table.method.unique())
    for axes, rows in panels:
        guide(axes, x=CHANCE)
        dots(axes, rows.assign(probe="5-D PLS probe"), "method", order, "auc", "probe")
        axes.set_xlim(0, 1.02)
    caption = (
        "AUC at the response's end, with 95% intervals: on the model's own answers, on given ones, "
        "from given ones to its own, and on given ones with as few labels as it has of its own."
    )
    return Drawing("generation_gap", "generation_gap", caption, panels.finish("AUC", ""))
