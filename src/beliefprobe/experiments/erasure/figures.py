"""Figures of erasure beside its controls."""

from collections.abc import Iterator

from beliefprobe.experiments.steering.figures import CHANGE, change_panels
from beliefprobe.report.figures.style import Drawing, Panels, dots, guide
from beliefprobe.report.rows import Tables, usable
from beliefprobe.stats.auc import CHANCE


def draw(tables: Tables) -> Iterator[Drawing]:
    """Draws the AUC that is left after erasure, and the change in the model's accuracy."""
    if len(table := tables["erasure"].query("status == 'ok'")):
        table = table.assign(row=table.probe + " after " + table.eraser)
        order = list(table.sort_values("probe", kind="stable").row.unique())
        panels = Panels(table, height=1 + 0.3 * len(order), share_y=True)
        for axes, rows in panels:
            guide(axes, x=CHANCE)
            dots(axes, rows, "row", order, "auc", "splits")
            heights = rows.row.map(order.index) + 0.11
            axes.plot(rows.planted_auc, heights, "k|", ms=8, label="one planted direction")
        caption = (
            "Held-out AUC of a probe refitted after erasure, with 95% intervals. On the eraser's "
            "own rows a linear probe gives 0.5 by algebra, so judge three splits against the marks."
        )
        yield Drawing("erasure", "erasure", caption, panels.finish("AUC", ""))
    if len(arms := usable(tables["erasure_generation"], protocol="erase")):
        caption = "Accuracy when a direction is erased as the model answers, with 95% intervals."
        figure = change_panels(arms, ("model", "dataset")).finish(CHANGE, "")
        yield Drawing("erasure_generation", "erasure_generation", caption, figure)
