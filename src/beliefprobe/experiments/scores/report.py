"""What one scored data set holds."""

from collections.abc import Iterator, Sequence

from beliefprobe.report.findings import Finding
from beliefprobe.report.rows import Tables
from beliefprobe.report.section import Section


def findings(tables: Tables, probes: Sequence[str]) -> Iterator[Finding]:
    """Yields how many texts have a score, and its range."""
    sources, skipped = tables["scored_sources"], len(tables["scored_skipped"])
    text = (
        f"{sources.scored.sum()} of {sources.rows.sum()} texts have a score, from "
        f"{sources.score_least.min():.3g} to {sources.score_most.max():.3g}."
    )
    if len(sources) > 1:
        text += f" They come from {len(sources)} sources."
    if skipped:
        text += f" {skipped} more were too long."
    yield Finding("What was read?", text)


SECTION = Section(
    findings=findings,
    tables={
        "Scores by source": "scored_sources",
        "Rows too long for the model": "scored_skipped",
    },
)
