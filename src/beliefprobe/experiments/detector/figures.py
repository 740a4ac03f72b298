"""The detector's curves, from held-out predictions."""

from collections.abc import Iterator

import pandas as pd

from beliefprobe.report.figures.style import GREY, Drawing, Panels, band, colour
from beliefprobe.report.rows import Tables

TIMINGS = ["after", "before"]


def draw(tables: Tables) -> Iterator[Drawing]:
    """Draws the detector's calibration, its risk against coverage, and the tokens that it saves."""
    if len(table := tables["reliability"]):
        panels = _curves(table, "predicted", "observed")
        figure = panels.finish("Predicted chance of being correct", "Share correct")
        caption = "Calibration in ten bins, with 95% intervals. The diagonal is perfect."
        yield Drawing("reliability", "reliability", caption, figure)
    if len(table := tables["risk_coverage"]):
        panels = _curves(table, "coverage", "risk")
        figure = panels.finish("Share of rows let through", "Share of those that are wrong")
        caption = (
            "Errors among the rows with the highest scores, with 95% intervals. Grey is no "
            "detector."
        )
        yield Drawing("risk_coverage", "risk_coverage", caption, figure)
    if len(table := tables["tokens_saved"]):
        panels = _curves(table, "tokens_saved", "lost")
        figure = panels.finish("Share of tokens saved", "Share of solved problems lost")
        caption = (
            "Skipping the problems predicted to fail, with 95% intervals. Grey is skipping at "
            "random."
        )
        yield Drawing("tokens_saved", "tokens_saved", caption, figure)


def _curves(table: pd.DataFrame, x: str, y: str) -> Panels:
    panels = Panels(table)
    for axes, rows in panels:
        # Without a detector, the risk is that of all rows whatever the coverage.
        reference = [rows.risk.iloc[-1]] * 2 if y == "risk" else [0, 1]
        axes.plot([0, 1], reference, color=GREY, lw=0.6)
        for when, curve in rows.groupby("when", sort=False):
            band(axes, curve, x, y, colour(TIMINGS.index(str(when))), f"{when} the answer")
    return panels
