"""Whether a high score has components, for one model on one scored data set."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from beliefprobe.experiments.components.claims import describe_outcome, own_removals
from beliefprobe.report.findings import Finding, answer
from beliefprobe.report.rows import Tables
from beliefprobe.report.section import Section


def findings(tables: Tables, probes: Sequence[str]) -> Iterator[Finding]:
    """Yields whether there is a borderline, whether there are components, and what they do."""
    analysis, angles = tables["components"].iloc[0], tables["cluster_angles"]
    if analysis.status == "ok":
        question = "Is there a borderline between low and high scores?"
        yield from answer(tables, "C3.borderline", question, _borderline)
    question = "Does a high score have several components?"
    yield from answer(tables, "C4.clusters", question, lambda _: _clusters(analysis, angles))
    if len(removal := tables["removal"]):
        question = "Does removing a cluster's vector harm its own texts?"
        yield from answer(tables, "C5.removal", question, lambda _: _removal(removal))


def _borderline(row: Any) -> str:
    return (
        f"where low and high texts are least alike, their mean correlation is {row.value:.3f}, "
        f"against {row.control:.3f} for shuffled scores; {row.note}."
    )


def _clusters(analysis: Any, angles: pd.DataFrame) -> str:
    where = f"{analysis.high:.0f} high texts, layer {analysis.layer:.0f}"
    text = f"{describe_outcome(analysis)} ({where})."
    if angles.empty:
        return text
    pair = angles.iloc[0]
    return (
        f"{text} The best split has {analysis.clusters:.0f} clusters "
        f"(p = {analysis.p_clusters:.2g}), which account for {analysis.source_share:.0%} of the "
        f"variation in source and {analysis.length_share:.0%} of that in length. The two largest "
        f"are {pair.angle:.0f}° apart, and random splits {pair.random_low:.0f}° to "
        f"{pair.random_high:.0f}°."
    )


def _removal(table: pd.DataFrame) -> str:
    changes = (
        f"without {row.removed_name}, RMSE moves {row.delta:+.2f} ({row.delta_low:+.2f} to "
        f"{row.delta_high:+.2f}), and a random direction moves it {row.random_low:+.2f} to "
        f"{row.random_high:+.2f}"
        for row in own_removals(table).itertuples()
    )
    return "; ".join(changes) + "."


SECTION = Section(
    findings=findings,
    tables={
        "Telling the source": "source_decodability",
        "Borderline and layer": "borderline",
        "Clusters against their controls": "components",
        "Clusters": "clusters",
        "Exemplars": "exemplars",
        "Angles between clusters": "cluster_angles",
        "Removing a cluster's vector": "removal",
    },
)
