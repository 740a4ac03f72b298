"""The detector's curves, from held-out predictions."""

from collections.abc import Iterator

import pandas as pd

from beliefprobe.report.figures.style import GREY, Drawing, Panels, Tables, band, colour

TIMINGS = ["after", "before"]
CURVES = {
    "reliability": (
        ("predicted", "observed", "Predicted chance of being correct", "Share correct"),
        "Calibration in ten bins, with 95% intervals. The diagonal is perfect.",
    ),
    "risk_coverage": (
        ("coverage", "risk", "Share of rows let through", "Share of those that are wrong"),
        "Errors among the rows with the highest scores, with 95% intervals. Grey is no detector.",
    ),
    "tokens_saved": (
        ("tokens_saved", "lost", "Share of tokens saved", "Share of solved problems lost"),
        "Skipping the problems predicted to fail, with 95% intervals. Grey is skipping at random.",
    ),
}


def draw(tables: Tables) -> Iterator[Drawing]:
    for name, ((x, y, *labels), caption) in CURVES.items():
        if len(tables[name]):
            figure = _curves(tables[name], x, y).finish(labels[0], labels[1])
            yield Drawing(name, name, caption, figure)


def _curves(table: pd.DataFrame, x: str, y: str) -> Panels:
    panels = Panels(table)
    for axes, rows in panels:
        axes.plot([0, 1], [rows.risk.iloc[-1]] * 2 if y == "risk" else [0, 1], color=GREY, lw=0.6)
        for when, curve in rows.groupby("when", sort=False):
            band(axes, curve, x, y, colour(TIMINGS.index(str(when))), f"{when} the answer")
    return panels
