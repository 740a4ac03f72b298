"""Ways to draw a value beside its null, from the columns `value` and `null` with their bounds."""

from collections.abc import Iterable, Mapping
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
    marker = "x" if len(rows) == 1 else ""
    axes.plot(rows[x], rows["null"], color=shade, ls="--", lw=1, label=label, marker=marker)
    axes.fill_between(rows[x], rows.null_low, rows.null_high, color=shade, alpha=0.12, lw=0)


def dots_with_null(axes: Axes, rows: pd.DataFrame, names: str, real: str, null: str) -> None:
    renamed = {f"null{end}": f"value{end}" for end in ("", "_low", "_high")}
    nulls = rows[[names, *renamed]].rename(columns=renamed)
    both = pd.concat([rows.assign(series=real), nulls.assign(series=null)])
    dots(axes, both, names, list(rows[names].unique()), "value", "series")


def map_panels(kinds: Mapping[str, pd.DataFrame]) -> Panels:
    """A row of maps for each model and data set, one of each kind."""
    table = pd.concat([rows.assign(kind=kind) for kind, rows in kinds.items()])
    order = table.groupby(list(STUDY), sort=False).ngroup().to_numpy().argsort(stable=True)
    return Panels(table.iloc[order], (*STUDY, "kind"), height=2.5, columns=len(kinds))


def title(axes: Axes, rows: pd.DataFrame, second_line: str) -> None:
    first = rows.iloc[0]
    curated = " (curated)" * (first.subset == "curated")
    axes.set_title(f"{first.model} · {first.dataset}{curated}\n{second_line}".strip())


def heatmap(axes: Axes, rows: pd.DataFrame, x: str, y: str, **style: Any) -> Any:
    """Cells are of one size, however their layers are spaced."""
    grid = rows.pivot(index=y, columns=x, values="value").reindex(rows[y].unique())
    image = axes.imshow(grid, origin="lower", aspect="auto", interpolation="none", **style)
    for axis, names in ((axes.xaxis, grid.columns), (axes.yaxis, grid.index)):
        ticks = np.arange(len(names))[:: -(-len(names) // MAX_TICKS)]
        axis.set_ticks(ticks, names[ticks])
    title(axes, rows, rows.kind.iloc[0])
    return image


def layer_maps(kinds: Mapping[str, pd.DataFrame], label: str, **style: Any) -> Figure:
    panels = map_panels(kinds)
    for axes, rows in panels:
        image = heatmap(axes, rows, "layer", "other_layer", **style)
        if panels.column(axes) == len(kinds) - 1:
            colour_bar(axes, image, label)
    return panels.finish("Layer", "Layer")


def colour_bar(axes: Axes, image: Any, label: str) -> None:
    axes.figure.colorbar(image, axes.inset_axes((1.04, 0, 0.05, 1)), label=label)


def dot_height(names: Iterable[str]) -> float:
    return 1.0 + 0.3 * len(set(names))
