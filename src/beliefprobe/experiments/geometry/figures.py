"""Figures of the geometry experiment. Each shows its null."""

from collections.abc import Iterator

import pandas as pd

from beliefprobe.experiments.geometry import figures_classes, figures_manifold, figures_traces
from beliefprobe.report.figures.style import Drawing
from beliefprobe.report.rows import Tables, usable

FIGURES = figures_manifold.FIGURES | figures_classes.FIGURES | figures_traces.FIGURES
"""By the figure's name, its table and the function that gives the figure and its caption."""


def draw(tables: Tables) -> Iterator[Drawing]:
    """Draws every figure whose table has estimates."""
    for name, (table_name, drawer) in FIGURES.items():
        if len(table := usable(tables[table_name])):
            figure, caption = drawer(_with_plain_integers(table), tables)
            yield Drawing(name, table_name, caption, figure)


def _with_plain_integers(table: pd.DataFrame) -> pd.DataFrame:
    """Converts nullable integers that have no gaps, which matplotlib cannot take as they are."""
    complete = table.select_dtypes("Int64").dropna(axis="columns").columns
    return table.astype(dict.fromkeys(complete, int))
