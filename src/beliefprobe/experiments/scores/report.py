"""What one scored data set holds."""

from collections.abc import Iterator, Sequence

from beliefprobe.report.claims.base import Tables
from beliefprobe.report.phrasing import Finding

SHOWN = {
    "Scores by source": "scored_sources",
    "Rows too long for the model": "scored_skipped",
}


def findings(tables: Tables, probes: Sequence[str]) -> Iterator[Finding]:
    sources, skipped = tables["scored_sources"], len(tables["scored_skipped"])
    text = (
        f"{sources.scored.sum()} of {sources.rows.sum()} texts have a score, from "
        f"{sources.score_least.min():.3g} to {sources.score_most.max():.3g}."
    )
    if len(sources) > 1:
        text += f" They come from {len(sources)} sources."
    yield Finding("What was read?", text + (f" {skipped} more were too long." if skipped else ""))
