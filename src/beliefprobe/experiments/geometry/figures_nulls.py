"""Draws a value beside its null, from the columns `value` and `null` with their bounds."""

from collections.abc import Iterable, Mapping
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from beliefprobe.report.figures.style import GREY, Panels, dots

Captioned = tuple[Figure, str]
STUDY = ("model", "dataset")
MAX_TICKS = 6


def null_band(axes: Axes, rows: pd.DataFrame, x: str, label: str, shade: str = GREY) -> None:
    """Draws the null as a dashed curve with its interval."""
    marker = "x" if len(rows) == 1 else ""
    axes.plot(rows[x], rows["null"], color=shade, ls="--", lw=1, label=label, marker=marker)
    axes.fill_between(rows[x], rows.null_low, rows.null_high, color=shade, alpha=0.12, lw=0)


def dots_with_null(axes: Axes, rows: pd.DataFrame, names: str, real: str, null: str) -> None:
    """Draws a dot for each row's value and another for its null, labelled `real` and `null`."""
    renamed = {f"null{end}": f"value{end}" for end in ("", "_low", "_high")}
    nulls = rows[[names, *renamed]].rename(columns=renamed)
    both = pd.concat([rows.assign(series=real), nulls.assign(series=null)])
    dots(axes, both, names, list(rows[names].unique()), "value", "series")


def map_panels(kinds: Mapping[str, pd.DataFrame]) -> Panels:
    """Lays out a row of maps for each model and data set, one of each kind."""
    table = pd.concat([rows.assign(kind=kind) for kind, rows in kinds.items()])
    study_numbers = table.groupby(list(STUDY), sort=False).ngroup()
    order = study_numbers.to_numpy().argsort(stable=True)
    return Panels(table.iloc[order], (*STUDY, "kind"), height=2.5, columns=len(kinds))


def title(axes: Axes, rows: pd.DataFrame, second_line: str) -> None:
    """Titles a panel with its model and data set, and says if the rows are curated."""
    first = rows.iloc[0]
    curated = " (curated)" if first.subset == "curated" else ""
    axes.set_title(f"{first.model} · {first.dataset}{curated}\n{second_line}".strip())


def heatmap(axes: Axes, rows: pd.DataFrame, x: str, y: str, **style: Any) -> Any:
    """Draws `value` in cells of one size, however their layers are spaced."""
    grid = rows.pivot(index=y, columns=x, values="value").reindex(rows[y].unique())
    image = axes.imshow(grid, origin="lower", aspect="auto", interpolation="none", **style)
    for axis, names in ((axes.xaxis, grid.columns), (axes.yaxis, grid.index)):
        ticks = np.arange(0, len(names), ceil(len(names) / MAX_TICKS))
        axis.set_ticks(ticks, names[ticks])
    title(axes, rows, rows.kind.iloc[0])
    return image


def layer_maps(kinds: Mapping[str, pd.DataFrame], label: str, **style: Any) -> Figure:
    """Draws a map of layer against layer for each kind, with a colour bar for each row of maps."""
    panels = map_panels(kinds)
    for axes, rows in panels:
        image = heatmap(axes, rows, "layer", "other_layer", **style)
        if panels.column(axes) == len(kinds) - 1:
            colour_bar(axes, image, label)
    return panels.finish("Layer", "Layer")


def colour_bar(axes: Axes, image: Any, label: str) -> None:
    """Adds a colour bar to the right of a panel."""
    axes.figure.colorbar(image, axes.inset_axes((1.04, 0, 0.05, 1)), label=label)


def dot_height(names: Iterable[str]) -> float:
    """Returns the height in inches of a panel with a dot for each distinct name."""
    return 1.0 + 0.3 * len(set(names))
