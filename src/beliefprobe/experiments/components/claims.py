"""C2 to C5: whether a high score has a borderline and components, and what removing them does."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from beliefprobe.experiments.finetune.claims import unless_no_signal
from beliefprobe.report.claims.base import Claim, Judge
from beliefprobe.report.claims.evidence import Evidence, for_all, missing
from beliefprobe.report.claims.thresholds import above, below, between
from beliefprobe.report.rows import Tables, estimate_of
from beliefprobe.stats.auc import SIGNIFICANCE
from beliefprobe.stats.verdicts import MARGIN

PAPER = "(Llama-3.2-1B-Instruct with LoRA, 645 assertiveness texts)"
MIN_RIGHT_ANGLE, MAX_RIGHT_ANGLE = 70, 110
OUTCOMES = {
    "components": "the clusters remain once source and length are taken out",
    "one": "one component: no split of the high texts beats a single Gaussian cloud",
    "source": "the clusters are only sources",
    "length": "the clusters are only a matter of length",
    "unclear": "the clusters do not remain once source and length are taken out",
}
NO_CLUSTERS = "the high texts form no two clusters"


def describe_outcome(analysis: Any) -> str:
    """Words the `outcome` in a row of `components`."""
    text = OUTCOMES[analysis.outcome]
    if analysis.outcome == "one" and analysis.clusters > 1 and analysis.p_source < SIGNIFICANCE:
        return f"{text}, and the best one follows the source"
    return text


def own_removals(removal: pd.DataFrame) -> pd.DataFrame:
    """Returns the rows of `removal` in which a cluster's texts lose that cluster's vector."""
    return removal[(removal.kind == "high") & (removal.cluster == removal.removed)]


def _given_analysis(check: Callable[[Tables, Any], Evidence | None]) -> Judge:
    """Makes a judge of a check that takes the tables and the one row of `components`."""

    def judge(tables: Tables, probes: Sequence[str]) -> Evidence | None:
        analysis = tables["components"].iloc[0]
        if analysis.status != "ok":
            return missing(analysis.status)
        evidence = check(tables, analysis)
        return evidence and unless_no_signal(evidence, analysis.held_out_correlation_low)

    return judge


def _if_components(evidence: Evidence, analysis: Any) -> Evidence:
    """Lets what is said of two components stand only if there are two."""
    if not evidence.shows_pattern or analysis.outcome == "components":
        return evidence
    if analysis.outcome in ("source", "length"):
        return replace(evidence, verdict="explained_by_control", note=describe_outcome(analysis))
    return replace(evidence, note="").undecided(describe_outcome(analysis))


def _sources(tables: Tables, analysis: Any) -> Evidence:
    if (table := tables["source_decodability"]).empty:
        return missing("there are no two sources to tell apart")
    rows = table[table.reader == "neighbours"].set_index("removal")
    after = rows.loc["after"]
    evidence = below(estimate_of(after, "accuracy"), after.chance + MARGIN)
    return replace(evidence, control=rows.accuracy["before"], note=f"chance is {after.chance:.2f}")


def _borderline(states: str, tables: Tables, analysis: Any) -> Evidence | None:
    if (rows := tables["borderline"].query("states == @states")).empty:
        return None
    row = rows.iloc[0]
    note = f"{row.high:.0f} high texts, at layer {row.layer:.0f}"
    evidence = Evidence("inconclusive", row.across, control=row.shuffled_median, note=note)
    if row.p_value < SIGNIFICANCE:
        return replace(evidence, verdict="supported", p_value=row.p_value)
    if row.across >= row.shuffled_median:
        return replace(evidence, verdict="explained_by_control")
    return replace(evidence, p_value=row.p_value)


def _found_by_search(column: str, tables: Tables, analysis: Any) -> Evidence:
    values = tables["borderline"].set_index("states")[column]
    return Evidence("measured", values["centred"], control=values["uncentred"])


def _clusters(tables: Tables, analysis: Any) -> Evidence:
    if analysis.clusters < 2:
        return missing(OUTCOMES["one"])
    p_beyond = analysis.p_beyond if analysis.outcome == "components" else 0
    evidence = Evidence(
        "supported",
        analysis.silhouette,
        control=analysis.silhouette_gaussian,
        p_value=max(analysis.p_clusters, p_beyond),
        note=f"{analysis.clusters:.0f} clusters; {OUTCOMES['components']}",
    )
    return _if_components(evidence, analysis)


def _orthogonal(tables: Tables, analysis: Any) -> Evidence:
    if tables["cluster_angles"].empty:
        return missing(NO_CLUSTERS)
    row = tables["cluster_angles"].iloc[0]
    evidence = between(estimate_of(row, "corrected"), MIN_RIGHT_ANGLE, MAX_RIGHT_ANGLE)
    evidence = replace(evidence, control=row.random_high, note=f"{row.angle:.0f}° uncorrected")
    return _if_components(evidence.unless_control(row.angle <= row.random_high), analysis)


def _raises_error(row: Any) -> Evidence:
    """Judges whether a removal raises the error, and by more than random directions do."""
    evidence = replace(above(estimate_of(row, "delta")), control=row.random_high)
    return evidence.unless_control(row.delta <= row.random_high)


def _removal(tables: Tables, analysis: Any) -> Evidence:
    if (table := tables["removal"]).empty:
        return missing(NO_CLUSTERS)
    rows = own_removals(table).sort_values("delta_low")
    _, evidence = for_all({str(row.cluster): _raises_error(row) for _, row in rows.iterrows()})
    return _if_components(evidence, analysis)


def _reach(tables: Tables, analysis: Any) -> Evidence:
    if (table := tables["removal"]).empty:
        return missing(NO_CLUSTERS)
    if (others := table[table.kind == "other"].sort_values("delta")).empty:
        return missing("every low text is near a cluster")
    broad, local = others.iloc[-1], others.iloc[0]
    margin = MARGIN * local.rmse_before
    evidence = replace(_raises_error(broad), control=local.delta)
    refutations = {
        "every vector harms the other low texts": above(estimate_of(local, "delta"), margin),
        "no vector harms the other low texts": below(estimate_of(broad, "delta"), margin),
    }
    for note, refutation in refutations.items():
        if refutation.verdict == "supported":
            return replace(evidence, verdict="contradicted", p_value=refutation.p_value, note=note)
    spares_others = max(-local.delta_low, local.delta_high) < margin
    harms_its_cluster = own_removals(table).set_index("removed").delta_low[local.removed] > 0
    if not (spares_others and harms_its_cluster):
        evidence = evidence.undecided("no vector is clearly local")
    return _if_components(evidence, analysis)


def _search_rule(states: str) -> str:
    return (
        f"`value` is the least mean correlation between low and high texts, {states}, over all "
        "borderlines and layers. `control` is the median of the same search on scores shuffled "
        "among texts of one source and similar length. Supported if under 5% of shuffles go as "
        "low; explained by the control if half do."
    )


CLAIMS = [
    Claim(
        id="C2.sources",
        says="Removing each source's mean hides the source",
        rule="`value` is the balanced accuracy with which nearest neighbours tell a held-out "
        "text's source after removal, and `control` that before. Supported if the interval lies "
        "below chance plus 5 points; contradicted if above.",
        judge=_given_analysis(_sources),
    ),
    Claim(
        id="C3.borderline",
        says="A borderline separates low from high texts",
        paper_value=f"25 high and 620 low {PAPER}",
        rule=_search_rule("with the mean of all texts taken out"),
        judge=_given_analysis(partial(_borderline, "centred")),
    ),
    Claim(
        id="C3.uncentred",
        says="A borderline separates them when the mean of all texts is left in",
        paper_value=f"25 high and 620 low {PAPER}",
        rule=_search_rule("with the mean of all texts left in"),
        judge=_given_analysis(partial(_borderline, "uncentred")),
    ),
    Claim(
        id="C3.frozen",
        says="A borderline separates them in the frozen model, which never saw the scores",
        rule=_search_rule("without the adapter"),
        judge=_given_analysis(partial(_borderline, "frozen")),
    ),
    Claim(
        id="C3.high",
        says="The number of texts above the borderline",
        paper_value=f"25 {PAPER}",
        rule="`value` is from the centred search and `control` from the uncentred one. Only "
        "measured.",
        judge=_given_analysis(partial(_found_by_search, "high")),
    ),
    Claim(
        id="C3.layer",
        says="The layer at which low and high texts are least alike",
        paper_value=f"4 to 5 of 16, which it calls 5 to 6 {PAPER}",
        rule="`value` is from the centred search and `control` from the uncentred one. Only "
        "measured.",
        judge=_given_analysis(partial(_found_by_search, "layer")),
    ),
    Claim(
        id="C4.clusters",
        says="The high texts fall into several components",
        paper_value=f"two, named emotional and logical {PAPER}",
        rule="`value` is the best silhouette, and `control` its 95th percentile in Gaussian "
        "clouds of the same covariance. Supported if it is beaten, and the same clusters beat it "
        "again once source and length are regressed out. Explained by the control if they do not, "
        "and follow source or length.",
        judge=_given_analysis(_clusters),
    ),
    Claim(
        id="C4.orthogonal",
        says="The two largest components are orthogonal",
        paper_value=f"orthogonal, with no angle given {PAPER}",
        rule="`value` is the angle between the cluster vectors, corrected for noise, and "
        "`control` the 97.5th percentile of the uncorrected angle between random splits. "
        "Supported if the interval lies within 70° to 110°, the uncorrected angle exceeds "
        "`control` and the clusters are components; contradicted if the interval lies outside.",
        judge=_given_analysis(_orthogonal),
    ),
    Claim(
        id="C5.removal",
        says="Removing a component's vector harms the predictions for its own texts",
        paper_value=f"both do, by more than a standard error {PAPER}",
        rule="`value` is the change in RMSE on the cluster's own texts, for the cluster with the "
        "weakest evidence, and `control` the upper bound for a random direction. Supported if for "
        "every cluster the interval lies above 0 and `value` above `control`, and the clusters "
        "are components; contradicted if an interval lies below 0.",
        judge=_given_analysis(_removal),
    ),
    Claim(
        id="C5.reach",
        says="One component's vector acts broadly, and another's only on its own texts",
        paper_value=f"emotional broad, logical local {PAPER}",
        rule="`value` is the largest change in RMSE that a vector makes on the other low texts, "
        "and `control` the least. Supported if the first is a rise beyond random directions, the "
        "second is within 5% of the RMSE although that vector harms its own cluster, and the "
        "clusters are components. Contradicted if every vector adds more than 5%, or none does.",
        judge=_given_analysis(_reach),
    ),
]
