"""Claims about the shape of the signal, each against its null."""

from collections.abc import Sequence
from dataclasses import replace

from beliefprobe.config.paper import PAPER_K
from beliefprobe.experiments.geometry.names import EARLY, GIVEN_RESPONSES, LATE, MAX_K, NO_RESPONSES
from beliefprobe.experiments.probing.claims import PAPERS_POOL, SIGNAL
from beliefprobe.report.claims.base import Claim
from beliefprobe.report.claims.controls import controlled, over_controls
from beliefprobe.report.claims.evidence import Evidence, missing, no_estimate, not_run, on_subset
from beliefprobe.report.claims.thresholds import above, below, exceeds
from beliefprobe.report.rows import Tables, estimate_of, usable
from beliefprobe.stats.combined import unpaired_difference
from beliefprobe.stats.intervals import Estimate
from beliefprobe.stats.verdicts import MARGIN

NEAR_ZERO_CKA = 0.2
ESTIMATES = ["value", "value_low", "value_high", "null", "null_low", "null_high"]


def _cka(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    if (rows := usable(tables["cka"], classes="between", estimator="plain")).empty:
        return no_estimate(tables["cka"])
    mean = rows[rows.layer == rows.other_layer][ESTIMATES].mean()
    halves_unaligned = mean["null"] < NEAR_ZERO_CKA
    if mean.value < NEAR_ZERO_CKA:
        evidence = Evidence("supported").unless_control(halves_unaligned)
    else:
        evidence = Evidence("contradicted" if halves_unaligned else "inconclusive")
    return on_subset(evidence.showing(estimate_of(mean), mean["null"]), rows.subset.iloc[0])


def _clusters(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    if (rows := usable(tables["neighbours"], method="t-SNE")).empty:
        return no_estimate(tables["neighbours"])
    row = rows.iloc[0]
    reach = row.null_high - row["null"]
    evidence = above(Estimate(row.value, row.value - reach, row.value + reach), row["null"])
    return on_subset(evidence, row.subset)


def _dimensions(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    rows = usable(tables["participation"], scaling="raw", label=1)
    if len(rows) < 3:
        return no_estimate(tables["participation"])
    ratios = rows.set_index("unit")
    belief, means, tokens = (
        estimate_of(ratios.loc[unit]) for unit in ("prompt_end", "response_mean", "response_token")
    )
    differences = {"a single response token": unpaired_difference(belief, tokens)}
    evidence = above(unpaired_difference(belief, means))
    evidence = controlled(evidence, differences, margin=MARGIN * belief.value)
    return on_subset(evidence.showing(belief, means.value), rows.subset.iloc[0])


def _switch(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    if (tables["switch"].status == NO_RESPONSES).any():
        return not_run(NO_RESPONSES)
    rows = usable(tables["switch"], variant="uncentred")
    if (answered := usable(rows, response="own")).empty:
        return no_estimate(tables["switch"])
    row, copied = answered.iloc[0], usable(rows, response="copied")
    evidence = Evidence("inconclusive").showing(estimate_of(row, "after"), row.before)
    if row.found and abs(row.token) <= 1:
        evidence = replace(evidence, verdict="supported").unless_control(bool(copied.found.any()))
    elif row.before_low > 0 or row.after_high < 0:
        evidence = replace(evidence, verdict="contradicted")
    return on_subset(evidence, row.subset)


def _formation(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    if (tables["formation"].status == GIVEN_RESPONSES).any():
        return not_run(GIVEN_RESPONSES)
    if (rows := usable(tables["formation"])).empty:
        return no_estimate(tables["formation"])
    means = rows.groupby("place", sort=False)[["auc", "auc_low", "auc_high"]].mean()
    means = means.drop("end", errors="ignore")
    if len(means) < 2:
        return no_estimate(tables["formation"])
    start, end = estimate_of(means.iloc[0], "auc"), estimate_of(means.iloc[-1], "auc")
    evidence = above(unpaired_difference(end, start))
    return on_subset(evidence.showing(end, start.value), rows.subset.iloc[0])


def _few_suffice(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    if (rows := usable(tables["dimension_sweep"], k=PAPER_K)).empty:
        return no_estimate(tables["dimension_sweep"])
    row = rows.iloc[0]
    return above(estimate_of(row, "lead"), -MARGIN).showing(estimate_of(row), row.full_width)


def _more_are_worse(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    if (rows := usable(tables["dimension_sweep"])).empty:
        return no_estimate(tables["dimension_sweep"])
    few, many = (rows.set_index("k").loc[k] for k in (PAPER_K, MAX_K))
    fall = unpaired_difference(estimate_of(few), estimate_of(many))
    planted = few["null"] - many["null"]
    evidence = controlled(above(fall), {"one planted direction": fall.shifted(-planted)})
    return evidence.showing(fall, planted)


def _curved(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    if (rows := usable(tables["curvature"], space="pls")).empty:
        return no_estimate(tables["curvature"])
    row = rows.iloc[0]
    differences = {"a flat Gaussian": estimate_of(row, "excess").shifted(-MARGIN)}
    return over_controls(differences, margin=0).showing(estimate_of(row), row["null"])


def _compression(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    if (rows := usable(tables["phases"], measure="intrinsic_dimension")).empty:
        return no_estimate(tables["phases"])
    by_phase = rows.set_index("phase")
    if lacking := [phase for phase in (EARLY, LATE) if phase not in by_phase.index]:
        return missing(f"no stored layer at {lacking[0]} of the model's depth has a figure")
    early, late = estimate_of(by_phase.loc[EARLY]), estimate_of(by_phase.loc[LATE])
    return below(unpaired_difference(late, early)).showing(late, early.value)


def _layer(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    if (rows := usable(tables["gains"])).empty:
        return no_estimate(tables["gains"])
    over_first_layer, over_middle_layer, over_one_component = (
        estimate_of(row) for _, row in rows.iterrows()
    )
    differences = {"the choice of k": unpaired_difference(over_middle_layer, over_one_component)}
    evidence = above(unpaired_difference(over_first_layer, over_one_component))
    return controlled(evidence, differences).showing(over_first_layer, over_one_component.value)


def _mean_difference(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    if (rows := usable(tables["mean_difference"])).empty:
        return no_estimate(tables["mean_difference"])
    aucs = rows.set_index("space")
    pls, raw = estimate_of(aucs.loc["pls"]), estimate_of(aucs.loc["raw"])
    differences = {
        "standardising alone": unpaired_difference(pls, estimate_of(aucs.loc["standardised"]))
    }
    evidence = controlled(exceeds(unpaired_difference(pls, raw)), differences)
    return evidence.showing(pls, raw.value)


CLAIMS = [
    Claim(
        id="A5.cka",
        says="The classes' representations are unaligned",
        paper_value=f"CKA near zero ({PAPERS_POOL})",
        rule="Plain CKA between the classes at the same layer, averaged over layers, beside that "
        "between random halves. Supported if it is below 0.2, but explained by the control if the "
        "halves' is too. Contradicted if only the halves' is; few rows alone can lift both above "
        "it.",
        judge=_cka,
    ),
    Claim(
        id="A5.clusters",
        says="The classes part in an unlabelled map",
        paper_value=f"visible in t-SNE ({PAPERS_POOL})",
        rule="The share of a point's t-SNE neighbours that are of its class, beside shuffled "
        "labels. Supported if it lies above their range.",
        judge=_clusters,
        requires=SIGNAL,
    ),
    Claim(
        id="A7.dimensions",
        says="Belief has more dimensions than reasoning",
        paper_value=f"participation ratio 33.6 and 44.4 against 16.0 and 17.9 ({PAPERS_POOL})",
        rule="Among correct rows, the participation ratio at the prompt's end, against that of "
        "response means in `control`. Supported if it is the larger and beats that of single "
        "response tokens, with a margin of 5%; contradicted if it is the smaller.",
        judge=_dimensions,
    ),
    Claim(
        id="A8.switch",
        says="States switch subspace at the response's first token",
        paper_value=f"a sharp switch ({PAPERS_POOL})",
        rule="The execution basis's lead after the step, and in `control` before it. Supported if "
        "the lead changes sign within one token of the response's start, but explained by the "
        "control if it does so for a copied response too; contradicted if it clearly keeps its "
        "sign.",
        judge=_switch,
    ),
    Claim(
        id="A9.formation",
        says="Belief forms gradually along the prompt",
        paper_value=f"convergence ({PAPERS_POOL})",
        rule="How well the cosines to the final centroids tell the classes apart at the "
        "question's end, as an AUC averaged over layers, against its start in `control`. "
        "Supported if it rises.",
        judge=_formation,
        requires=SIGNAL,
    ),
    Claim(
        id="B1.few_suffice",
        says="Five PLS dimensions suffice",
        paper_value="3-8 suffice (11 models, TruthfulQA)",
        rule="The AUC with five components, against a tuned full-width probe in `control`. "
        "Supported if the paired lead is above -0.05, contradicted if it is below.",
        judge=_few_suffice,
        requires=SIGNAL,
    ),
    Claim(
        id="B1.more_are_worse",
        says="More dimensions are worse",
        paper_value="0.758 at 3, 0.621 at 32 (GPT-2, TruthfulQA)",
        rule="The fall in AUC from 5 components to 32, beside that on data with one planted "
        "direction. Supported if it is above 0 and beats that control.",
        judge=_more_are_worse,
        requires=SIGNAL,
    ),
    Claim(
        id="B4.curved",
        says="The PLS subspace is curved",
        paper_value="geodesic ratio 1.39-1.50 (TruthfulQA)",
        rule="Geodesic over straight distance, beside a flat Gaussian. Supported if it beats that "
        "control by 0.05, and explained by it if the excess is shown to be less.",
        judge=_curved,
        requires=SIGNAL,
    ),
    Claim(
        id="B5.compression",
        says="Intrinsic dimension falls with depth",
        paper_value="from 20-55 to 8-12 (11 models, TruthfulQA)",
        rule="The mean over the stored layers in the last 30% of the model, against those in its "
        "first 30% in `control`. Supported if it is lower, contradicted if it is higher.",
        judge=_compression,
    ),
    Claim(
        id="B5.layer",
        says="The layer matters more than k",
        paper_value="11 times more (11 models, TruthfulQA)",
        rule="The AUC gained by the chosen layer over the first stored one, against that gained "
        "by 5 components over 1 in `control`. Supported if it is the larger, and the gain over "
        "the middle stored layer beats that control too, since the first is the worst there is.",
        judge=_layer,
        requires=SIGNAL,
    ),
    Claim(
        id="B10.mean_difference",
        says="The difference of means needs PLS space",
        paper_value="0.47 at full width, 0.77 in PLS (GPT-2, TruthfulQA)",
        rule="Its AUC in PLS space, against the raw full space in `control`. Supported if it is "
        "higher and beats standardising alone; contradicted if it is under 0.05 higher.",
        judge=_mean_difference,
        requires=SIGNAL,
    ),
]
