"""What all figures share: a colour-blind-safe palette, and a panel for each model and data set."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

# Okabe and Ito's palette.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#F0E442"]
GREY = "#666666"
CLASSES = {1: ("correct", COLOURS[0]), 0: ("wrong", COLOURS[1])}
MAX_COLUMNS = 3
MAX_MARKED_POINTS = 12
STYLE: Any = {
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "lines.markersize": 3.5,
    "pdf.fonttype": 42,
    "text.parse_math": False,
}


@dataclass(frozen=True)
class Drawing:
    """A figure for the page."""

    name: str
    """It is saved as `figures/<name>.png` and `.pdf`."""
    table: str
    """The saved table that it was drawn from."""
    caption: str
    figure: Figure


def colour(index: int) -> str:
    """Returns a colour of the palette, which starts again after its last."""
    return COLOURS[index % len(COLOURS)]


class Panels:
    """A panel for each value of `by`, with one legend below them all."""

    def __init__(
        self,
        table: pd.DataFrame,
        by: tuple[str, ...] = ("model", "dataset"),
        height: float = 2.7,
        share_y: bool = False,
        columns: int = MAX_COLUMNS,
    ) -> None:
        self.groups = list(table.groupby(list(by), sort=False))
        self.columns = columns = min(columns, len(self.groups))
        rows = ceil(len(self.groups) / columns)
        size = (max(3.5 * min(columns, MAX_COLUMNS), 5.5), height * rows + 0.5)
        self.figure = Figure(figsize=size, layout="constrained")
        self.axes = self.figure.subplots(rows, columns, squeeze=False, sharey=share_y).ravel()
        for spare in self.axes[len(self.groups) :]:
            spare.remove()

    def __iter__(self) -> Iterator[tuple[Axes, pd.DataFrame]]:
        for axes, (names, rows) in zip(self.axes, self.groups, strict=False):
            axes.set_title(" · ".join(map(str, names)))
            yield axes, rows

    def column(self, axes: Axes) -> int:
        """Returns the column that a panel stands in, from 0."""
        return list(self.axes).index(axes) % self.columns

    def finish(self, x: str, y: str, integer_x: bool = False) -> Figure:
        """Labels the axes, adds the legend and returns the figure."""
        entries: dict[str, Any] = {}
        for axes in self.axes[: len(self.groups)]:
            axes.set_xlabel(x)
            if self.column(axes) == 0:
                axes.set_ylabel(y)
            if integer_x:
                axes.xaxis.set_major_locator(MaxNLocator(nbins=6, integer=True, min_n_ticks=1))
            handles, labels = axes.get_legend_handles_labels()
            entries |= dict(zip(labels, handles, strict=True))
        if entries:
            inches_per_entry = 0.6 + 0.068 * max(len(label) for label in entries)
            entries_that_fit = int(self.figure.get_figwidth() / inches_per_entry)
            columns = max(1, min(len(entries), entries_that_fit))
            place: Any = "outside lower center"
            self.figure.legend(entries.values(), entries, loc=place, ncols=columns)
        return self.figure


def panels_by_dataset(table: pd.DataFrame, height: float = 2.7) -> Panels:
    """Sets the models side by side, so that a row of panels is one data set."""
    datasets = list(table.dataset.unique())
    table = table.sort_values("dataset", key=lambda names: names.map(datasets.index), kind="stable")
    columns = 2 if table.model.nunique() == 2 else MAX_COLUMNS
    return Panels(table, height=height, share_y=True, columns=columns)


def guide(axes: Axes, x: float | None = None, y: float | None = None) -> None:
    """Draws a thin grey line across the panel at `x` or at `y`, such as chance or no change."""
    if x is not None:
        axes.axvline(x, color=GREY, lw=0.6)
    if y is not None:
        axes.axhline(y, color=GREY, lw=0.6)


def band(axes: Axes, rows: pd.DataFrame, x: str, y: str, shade: str, label: str) -> None:
    """Draws a curve with its interval, which is in the columns `<y>_low` and `<y>_high`."""
    marker = "o" if len(rows) <= MAX_MARKED_POINTS else ""
    axes.plot(rows[x], rows[y], color=shade, label=label, marker=marker)
    axes.fill_between(rows[x], rows[f"{y}_low"], rows[f"{y}_high"], color=shade, alpha=0.12, lw=0)


def dots(
    axes: Axes,
    rows: pd.DataFrame,
    names: str,
    order: list[str],
    value: str,
    series: str,
    kinds: list[str] | None = None,
) -> None:
    """Draws each row's `value` as a dot with its interval, coloured by the column `series`.

    The column `names` gives its category, and `order` lists the categories from the top. `kinds`
    are all values of `series`, for panels that must agree on their colours.
    """
    kinds = kinds or list(rows[series].unique())
    step = min(0.22, 0.8 / len(kinds))
    for kind, part in rows.groupby(series, sort=False):
        index = kinds.index(str(kind))
        offset = step * (index - (len(kinds) - 1) / 2)
        heights = part[names].map(order.index) + offset
        axes.hlines(heights, part[f"{value}_low"], part[f"{value}_high"], color=colour(index))
        axes.plot(part[value], heights, "o", color=colour(index), label=str(kind))
    axes.set_yticks(range(len(order)), order)
    axes.set_ylim(len(order) - 0.5, -0.5)
