"""Layouts for many models and data sets at once."""

import pandas as pd
from matplotlib.axes import Axes

from beliefprobe.report.figures.style import MAX_COLUMNS, Panels


def by_dataset(table: pd.DataFrame, height: float = 2.7) -> Panels:
    """Models side by side, so that a row of panels is one data set."""
    order = table.dataset.map(list(table.dataset.unique()).index)
    columns = 2 if table.model.nunique() == 2 else MAX_COLUMNS
    table = table.iloc[order.argsort(kind="stable")]
    return Panels(table, height=height, share_y=True, columns=columns)


def matrix(axes: Axes, rows: pd.DataFrame, sources: list[str], by: str, targets: list[str]) -> None:
    """AUC from each source (down) on each target (across). Bold where the interval omits 0.5."""
    rows = rows[rows.source.isin(sources)]
    aucs = rows.pivot(index="source", columns=by, values="auc").reindex(sources, columns=targets)
    axes.imshow(aucs.to_numpy(float), cmap="RdBu", vmin=0, vmax=1, aspect="auto")
    size = min(8, 42 / len(targets))
    for source, target, auc, low, high in rows[["source", by, "auc", "auc_low", "auc_high"]].values:
        axes.text(
            targets.index(target),
            sources.index(source),
            f"{auc:.2f}".removeprefix("0"),
            ha="center",
            va="center",
            size=size,
            weight="normal" if low <= 0.5 <= high else "bold",
            color="white" if abs(auc - 0.5) > 0.3 else "black",
        )
    axes.set_xticks(range(len(targets)), targets, rotation=40, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(sources)), sources)
    axes.tick_params(length=0, labelsize=8)
    axes.spines[:].set_visible(False)
