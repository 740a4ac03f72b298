"""The scores of each source."""

from collections.abc import Iterator

from beliefprobe.report.figures.style import Drawing, Panels, dots
from beliefprobe.report.rows import Tables


def draw(tables: Tables) -> Iterator[Drawing]:
    """Draws the mean and standard deviation of each source's scores."""
    table = tables["scored_sources"].query("scored > 0")
    if table.empty:
        return
    table = table.assign(
        score_mean_low=table.score_mean - table.score_sd,
        score_mean_high=table.score_mean + table.score_sd,
        shown="mean and standard deviation",
    )
    panels = Panels(table, height=min(8, 1 + 0.25 * table.source.nunique()))
    for axes, rows in panels:
        dots(axes, rows, "source", list(rows.source), "score_mean", "shown")
    caption = "Scores by source. Where sources differ, telling the source predicts the score."
    yield Drawing("scores", "scored_sources", caption, panels.finish("Score", ""))
