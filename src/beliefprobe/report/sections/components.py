"""Whether a high score has components, for one model on one scored data set."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from beliefprobe.report.claims.base import Tables
from beliefprobe.report.claims.components import outcome_of
from beliefprobe.report.claims.finetune import NO_SIGNAL

SHOWN = {
    "Telling the source": "source_decodability",
    "Borderline and layer": "borderline",
    "Clusters against their controls": "components",
    "Clusters": "clusters",
    "Exemplars": "exemplars",
    "Angles between clusters": "cluster_angles",
    "Removing a cluster's vector": "removal",
}
COMPONENTS = "Does a high score have several components?"


def findings(tables: Tables, probes: Sequence[str]) -> list[tuple[str, str]]:
    found = tables["components"].iloc[0]
    if found.status != "ok":
        return [(COMPONENTS, f"There is no figure: {found.status}.")]
    if not found.held_out_correlation_low > 0:
        return [(COMPONENTS, f"Inconclusive: {NO_SIGNAL}, so the clusters may mean nothing.")]
    verdicts = tables["claims"].set_index("claim").verdict.str.replace("_", " ").str.capitalize()
    search = tables["borderline"].iloc[0]
    borderline = (
        f"{verdicts['C3.borderline']}: low and high texts are least alike with {search.high:.0f} "
        f"high ones, at layer {search.layer:.0f}. Their mean correlation is {search.across:.3f}, "
        f"against {search.shuffled_median:.3f} for shuffled scores."
    )
    answers = [
        ("Is there a borderline between low and high scores?", borderline),
        (COMPONENTS, f"{verdicts['C4.clusters']}: {_clusters(found, tables['cluster_angles'])}"),
    ]
    if len(removal := tables["removal"]):
        question = "Does removing a cluster's vector harm its own texts?"
        answers.append((question, f"{verdicts['C5.removal']}. {_removal(removal)}"))
    return answers


def _clusters(found: Any, angles: pd.DataFrame) -> str:
    text = f"{outcome_of(found)} ({found.high:.0f} high texts, layer {found.layer:.0f})."
    if angles.empty:
        return text
    pair = angles.iloc[0]
    return (
        f"{text} The best split has {found.clusters:.0f} clusters (p = {found.p_clusters:.2g}), "
        f"which account for {found.source_share:.0%} of the variation in source and "
        f"{found.length_share:.0%} of that in length. The two largest are {pair.angle:.0f}° apart, "
        f"and random splits {pair.random_low:.0f}° to {pair.random_high:.0f}°."
    )


def _removal(table: pd.DataFrame) -> str:
    own = table[(table.kind == "high") & (table.cluster == table.removed)]
    return " ".join(
        f"Without {row.removed_name}, RMSE moves {row.delta:+.2f} ({row.delta_low:+.2f} to "
        f"{row.delta_high:+.2f}); a random direction moves it {row.random_low:+.2f} to "
        f"{row.random_high:+.2f}."
        for row in own.itertuples()
    )
