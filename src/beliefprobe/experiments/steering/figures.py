"""Figures of steering beside its controls."""

from collections.abc import Iterator

import pandas as pd

from beliefprobe.report.figures.style import GREY, Drawing, Panels, band, colour, dots, guide
from beliefprobe.report.rows import Tables

CHANGE = "Change in accuracy"
CONTROL_LINES = {"random": "--", "orthogonal": ":"}


def draw(tables: Tables) -> Iterator[Drawing]:
    """Draws the change in accuracy when belief is flipped, and by steering strength."""
    table = tables["steering"].query("status == 'ok'")
    if len(flips := table[table.protocol == "flip"]):
        caption = (
            "Accuracy after pushing belief up on wrong answers and down on correct ones, with 95% "
            "intervals. All directions move the state equally far."
        )
        panels = change_panels(flips, ("model", "dataset", "start_class"))
        yield Drawing("steering_flip", "steering", caption, panels.finish(CHANGE, ""))
    if (table.protocol == "dose").any():
        yield _dose_response(table[table.protocol != "flip"])


def change_panels(table: pd.DataFrame, by: tuple[str, ...]) -> Panels:
    """Draws a dot for each arm's change in accuracy."""
    numbers = table.control.map(lambda number: f" {number:.0f}" if number else "")
    table = table.assign(arm=table.direction + numbers)
    order = list(table.arm.unique())
    panels = Panels(table, by, height=1 + 0.3 * len(order), share_y=True)
    for axes, rows in panels:
        guide(axes, x=0)
        axes.locator_params(axis="x", nbins=5)
        dots(axes, rows, "arm", order, "delta", "tokens")
    return panels


def _dose_response(table: pd.DataFrame) -> Drawing:
    panels = Panels(table, share_y=True)
    learned = list(table.direction[table.control == 0].unique())
    for axes, rows in panels:
        guide(axes, y=0)
        unsteered = rows[rows.protocol == "baseline"].assign(delta_low=0, delta_high=0)
        doses = rows[rows.protocol == "dose"]
        for _, arms in doses.groupby(["direction", "control"], sort=False):
            curve, name = pd.concat([arms, unsteered]).sort_values("alpha"), arms.direction.iloc[0]
            if name in CONTROL_LINES:
                axes.plot(curve.alpha, curve.delta, CONTROL_LINES[name], color=GREY, label=name)
            else:
                band(axes, curve, "alpha", "delta", colour(learned.index(name)), name)
    caption = "Accuracy against steering strength, relative to no steering, with 95% intervals."
    figure = panels.finish("Alpha, in 5% of the mean activation norm", CHANGE)
    return Drawing("steering_dose", "steering", caption, figure)
