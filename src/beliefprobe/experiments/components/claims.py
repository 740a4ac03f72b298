"""C2 to C5: whether a high score has a borderline and components, and what removing them does."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from beliefprobe.experiments.finetune.claims import unless_no_signal
from beliefprobe.report.claims.base import Claim, Evidence, Tables, above, below, missing
from beliefprobe.report.claims.leads import for_all
from beliefprobe.stats.auc import SIGNIFICANCE
from beliefprobe.stats.verdicts import MARGIN

PAPER = "(Llama-3.2-1B-Instruct with LoRA, 645 assertiveness texts)"
RIGHT_ANGLE = (70, 110)
OUTCOMES = {
    "components": "the clusters remain once source and length are taken out",
    "one": "one component: no split of the high texts beats a single Gaussian cloud",
    "source": "the clusters are only sources",
    "length": "the clusters are only a matter of length",
    "unclear": "the clusters do not remain once source and length are taken out",
}
NO_CLUSTERS = "the high texts form no two clusters"
Check = Callable[[Tables, Any], Evidence | None]
"""From the tables and the row of `components`."""


def _claim(name: str, says: str, paper: str, rule: str, check: Check) -> Claim:
    def judge(tables: Tables, probes: Sequence[str]) -> Evidence | None:
        found = tables["components"].iloc[0]
        if found.status != "ok":
            return missing(found.status)
        evidence = check(tables, found)
        return evidence and unless_no_signal(evidence, found.held_out_correlation_low)

    return Claim(name, says, paper and f"{paper} {PAPER}", rule, judge, needs_signal=False)


def outcome_of(found: Any) -> str:
    follows = found.outcome == "one" and found.clusters > 1 and found.p_source < SIGNIFICANCE
    return OUTCOMES[found.outcome] + (", and the best one follows the source" if follows else "")


def _if_components(evidence: Evidence, found: Any) -> Evidence:
    """What is said of two components stands only if there are two."""
    positive = evidence.verdict in ("supported", "explained_by_control")
    if not positive or found.outcome == "components":
        return evidence
    if found.outcome in ("source", "length"):
        return replace(evidence, verdict="explained_by_control", note=outcome_of(found))
    return replace(evidence, note="").undecided(outcome_of(found))


def _sources(tables: Tables, found: Any) -> Evidence:
    if (table := tables["source_decodability"]).empty:
        return missing("there are no two sources to tell apart")
    rows = table[table.reader == "neighbours"].set_index("removal")
    after = rows.loc["after"]
    evidence = below(after.accuracy, after.accuracy_low, after.accuracy_high, after.chance + MARGIN)
    note = f"chance is {after.chance:.2f}"
    return replace(evidence, control=rows.accuracy["before"], note=note)


def _borderline(states: str, tables: Tables, found: Any) -> Evidence | None:
    if (rows := tables["borderline"].query("states == @states")).empty:
        return None
    row = rows.iloc[0]
    shown = Evidence("inconclusive", row.across, control=row.shuffled_median)
    shown = replace(shown, note=f"{row.high:.0f} high texts, at layer {row.layer:.0f}")
    if row.p_value < SIGNIFICANCE:
        return replace(shown, verdict="supported", p_value=row.p_value)
    if row.across >= row.shuffled_median:
        return replace(shown, verdict="explained_by_control")
    return replace(shown, p_value=row.p_value)


def _found_by_search(column: str, tables: Tables, found: Any) -> Evidence:
    values = tables["borderline"].set_index("states")[column]
    return Evidence("measured", values["centred"], control=values["uncentred"])


def _clusters(tables: Tables, found: Any) -> Evidence:
    if found.clusters < 2:
        return missing(OUTCOMES["one"])
    p_value = max(found.p_clusters, found.p_beyond if found.outcome == "components" else 0)
    evidence = Evidence("supported", found.silhouette, control=found.silhouette_gaussian)
    note = f"{found.clusters:.0f} clusters; {OUTCOMES['components']}"
    return _if_components(replace(evidence, p_value=p_value, note=note), found)


def _orthogonal(tables: Tables, found: Any) -> Evidence:
    if tables["cluster_angles"].empty:
        return missing(NO_CLUSTERS)
    row, (least, most) = tables["cluster_angles"].iloc[0], RIGHT_ANGLE
    angle = (row.corrected, row.corrected_low, row.corrected_high)
    sides = [above(*angle, least), below(*angle, most)]
    deciding = [side for side in sides if side.verdict == "contradicted"]
    deciding = deciding or [side for side in sides if side.verdict == "inconclusive"]
    evidence = deciding[0] if deciding else max(sides, key=lambda side: side.p_value)
    evidence = replace(evidence, control=row.random_high, note=f"{row.angle:.0f}° uncorrected")
    return _if_components(evidence.unless_control(row.angle <= row.random_high), found)


def _rise(row: Any) -> Evidence:
    """That a removal raises the error on some texts, and by more than random directions do."""
    evidence = above(row.delta, row.delta_low, row.delta_high)
    return replace(evidence, control=row.random_high).unless_control(row.delta <= row.random_high)


def _removal(tables: Tables, found: Any) -> Evidence:
    if (table := tables["removal"]).empty:
        return missing(NO_CLUSTERS)
    own = table[(table.kind == "high") & (table.cluster == table.removed)]
    rises = {str(row.cluster): _rise(row) for row in own.sort_values("delta_low").itertuples()}
    return _if_components(for_all(rises)[1], found)


def _reach(tables: Tables, found: Any) -> Evidence:
    if (table := tables["removal"]).empty:
        return missing(NO_CLUSTERS)
    if (others := table[table.kind == "other"].sort_values("delta")).empty:
        return missing("every low text is near a cluster")
    broad, local = others.iloc[-1], others.iloc[0]
    margin = MARGIN * local.rmse_before
    evidence = _rise(broad)
    refutations = {
        "every": above(local.delta, local.delta_low, local.delta_high, margin),
        "no": below(broad.delta, broad.delta_low, broad.delta_high, margin),
    }
    if words := [word for word, each in refutations.items() if each.verdict == "supported"]:
        note, p_value = (
            f"{words[0]} vector harms the other low texts",
            refutations[words[0]].p_value,
        )
        evidence = replace(evidence, verdict="contradicted", p_value=p_value, note=note)
    else:
        own = table.query("kind == 'high' and cluster == removed == @local.removed").iloc[0]
        is_local = max(-local.delta_low, local.delta_high) < margin and own.delta_low > 0
        if not is_local:
            evidence = evidence.undecided("no vector is clearly local")
    return _if_components(replace(evidence, control=local.delta), found)


def _search_rule(states: str) -> str:
    return (
        f"`value` is the least mean correlation between low and high texts, {states}, over all "
        "borderlines and layers. `control` is the median of the same search on scores shuffled "
        "among texts of one source and similar length. Supported if under 5% of shuffles go as "
        "low; explained by the control if half do."
    )


CLAIMS = [
    _claim(
        "C2.sources",
        "Removing each source's mean hides the source",
        "",
        "`value` is the balanced accuracy with which nearest neighbours tell a held-out text's "
        "source after removal, and `control` that before. Supported if the interval lies below "
        "chance plus 5 points; contradicted if above.",
        _sources,
    ),
    _claim(
        "C3.borderline",
        "A borderline separates low from high texts",
        "25 high and 620 low",
        _search_rule("with the mean of all texts taken out"),
        partial(_borderline, "centred"),
    ),
    _claim(
        "C3.uncentred",
        "A borderline separates them when the mean of all texts is left in",
        "25 high and 620 low",
        _search_rule("with the mean of all texts left in"),
        partial(_borderline, "uncentred"),
    ),
    _claim(
        "C3.frozen",
        "A borderline separates them in the frozen model, which never saw the scores",
        "",
        _search_rule("without the adapter"),
        partial(_borderline, "frozen"),
    ),
    _claim(
        "C3.high",
        "The number of texts above the borderline",
        "25",
        "`value` is from the centred search and `control` from the uncentred one. Only measured.",
        partial(_found_by_search, "high"),
    ),
    _claim(
        "C3.layer",
        "The layer at which low and high texts are least alike",
        "4 to 5 of 16, which it calls 5 to 6",
        "`value` is from the centred search and `control` from the uncentred one. Only measured.",
        partial(_found_by_search, "layer"),
    ),
    _claim(
        "C4.clusters",
        "The high texts fall into several components",
        "two, named emotional and logical",
        "`value` is the best silhouette, and `control` its 95th percentile in Gaussian clouds of "
        "the same covariance. Supported if it is beaten, and the same clusters beat it again once "
        "source and length are regressed out. Explained by the control if they do not, and follow "
        "source or length.",
        _clusters,
    ),
    _claim(
        "C4.orthogonal",
        "The two largest components are orthogonal",
        "orthogonal, with no angle given",
        "`value` is the angle between the cluster vectors, corrected for noise, and `control` the "
        "97.5th percentile of the uncorrected angle between random splits. Supported if the "
        "interval lies within 70° to 110°, the uncorrected angle exceeds `control` and the "
        "clusters are components; contradicted if the interval lies outside.",
        _orthogonal,
    ),
    _claim(
        "C5.removal",
        "Removing a component's vector harms the predictions for its own texts",
        "both do, by more than a standard error",
        "`value` is the change in RMSE on the cluster's own texts, for the cluster with the "
        "weakest evidence, and `control` the upper bound for a random direction. Supported if for "
        "every cluster the interval lies above 0 and `value` above `control`, and the clusters are "
        "components; contradicted if an interval lies below 0.",
        _removal,
    ),
    _claim(
        "C5.reach",
        "One component's vector acts broadly, and another's only on its own texts",
        "emotional broad, logical local",
        "`value` is the largest change in RMSE that a vector makes on the other low texts, and "
        "`control` the least. Supported if the first is a rise beyond random directions, the "
        "second is within 5% of the RMSE although that vector harms its own cluster, and the "
        "clusters are components. Contradicted if every vector adds more than 5%, or none does.",
        _reach,
    ),
]
