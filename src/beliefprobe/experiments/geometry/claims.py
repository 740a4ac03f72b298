"""Claims about the shape of the signal, each against its null."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from beliefprobe.experiments.geometry.names import EARLY, GIVEN_RESPONSES, LATE, NO_RESPONSES
from beliefprobe.experiments.probing.claims import PAPERS_POOL
from beliefprobe.report.claims.base import Claim, Evidence, Tables, above, below, missing, not_run
from beliefprobe.report.claims.leads import controlled, exceeds, over_controls
from beliefprobe.report.claims.tools import (
    collect,
    gap,
    interval,
    less,
    no_figure,
    on_subset,
    usable,
)
from beliefprobe.stats.verdicts import MARGIN

CLAIMS: list[Claim] = []
claim = partial(collect, CLAIMS)
NEAR_ZERO_CKA, USUAL_K, MAX_K = 0.2, 5, 32
FIGURES = ["value", "value_low", "value_high", "null", "null_low", "null_high"]


@claim(
    "A5.cka",
    "The classes' representations are unaligned",
    f"CKA near zero ({PAPERS_POOL})",
    needs_signal=False,
)
def _cka(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    """Plain CKA between the classes at the same layer, averaged over layers, beside that between
    random halves. Supported if it is below 0.2, but explained by the control if the halves' is
    too. Contradicted if only the halves' is; few rows alone can lift both above it."""
    if (rows := usable(tables["cka"], classes="between", estimator="plain")).empty:
        return no_figure(tables["cka"])
    mean = rows[rows.layer == rows.other_layer][FIGURES].mean()
    halves_unaligned = mean["null"] < NEAR_ZERO_CKA
    if mean.value < NEAR_ZERO_CKA:
        found = Evidence("supported").unless_control(halves_unaligned)
    else:
        found = Evidence("contradicted" if halves_unaligned else "inconclusive")
    return on_subset(found.showing(*interval(mean), mean["null"]), rows.subset.iloc[0])


@claim("A5.clusters", "The classes part in an unlabelled map", f"visible in t-SNE ({PAPERS_POOL})")
def _clusters(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    """The share of a point's t-SNE neighbours that are of its class, beside shuffled labels.
    Supported if it lies above their range."""
    if (rows := usable(tables["neighbours"], method="t-SNE")).empty:
        return no_figure(tables["neighbours"])
    row = rows.iloc[0]
    reach = row.null_high - row["null"]
    found = above(row.value, row.value - reach, row.value + reach, row["null"])
    return on_subset(found, row.subset)


@claim(
    "A7.dimensions",
    "Belief has more dimensions than reasoning",
    f"participation ratio 33.6 and 44.4 against 16.0 and 17.9 ({PAPERS_POOL})",
    needs_signal=False,
)
def _dimensions(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    """Among correct rows, the participation ratio at the prompt's end, against that of response
    means in `control`. Supported if it is the larger and beats that of single response tokens,
    with a margin of 5%; contradicted if it is the smaller."""
    rows = usable(tables["participation"], scaling="raw", label=1)
    if len(rows) < 3:
        return no_figure(tables["participation"])
    ratios = rows.set_index("unit")
    belief, means, tokens = (
        interval(ratios.loc[unit]) for unit in ("prompt_end", "response_mean", "response_token")
    )
    leads = {"a single response token": gap(belief, tokens)}
    found = controlled(above(*gap(belief, means)), leads, MARGIN * belief[0])
    return on_subset(found.showing(*belief, means[0]), rows.subset.iloc[0])


@claim(
    "A8.switch",
    "States switch subspace at the response's first token",
    f"a sharp switch ({PAPERS_POOL})",
    needs_signal=False,
)
def _switch(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    """The execution basis's lead after the step, and in `control` before it. Supported if the
    lead changes sign within one token of the response's start, but explained by the control if
    it does so for a copied response too; contradicted if it clearly keeps its sign."""
    if (tables["switch"].status == NO_RESPONSES).any():
        return not_run(NO_RESPONSES)
    rows = usable(tables["switch"], variant="uncentred")
    if (own := usable(rows, response="own")).empty:
        return no_figure(tables["switch"])
    row, copied = own.iloc[0], usable(rows, response="copied")
    found = Evidence("inconclusive", *interval(row, "after"), row.before)
    if row.found and abs(row.token) <= 1:
        found = replace(found, verdict="supported").unless_control(bool(copied.found.any()))
    elif row.before_low > 0 or row.after_high < 0:
        found = replace(found, verdict="contradicted")
    return on_subset(found, row.subset)


@claim("A9.formation", "Belief forms gradually along the prompt", f"convergence ({PAPERS_POOL})")
def _formation(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    """How well the cosines to the final centroids tell the classes apart at the question's end,
    as an AUC averaged over layers, against its start in `control`. Supported if it rises."""
    if (tables["formation"].status == GIVEN_RESPONSES).any():
        return not_run(GIVEN_RESPONSES)
    if (rows := usable(tables["formation"])).empty:
        return no_figure(tables["formation"])
    means = rows.groupby("place", sort=False)[["auc", "auc_low", "auc_high"]].mean()
    if len(means := means.drop("end", errors="ignore")) < 2:
        return no_figure(tables["formation"])
    start, end = interval(means.iloc[0], "auc"), interval(means.iloc[-1], "auc")
    return on_subset(above(*gap(end, start)).showing(*end, start[0]), rows.subset.iloc[0])


@claim("B1.few_suffice", "Five PLS dimensions suffice", "3-8 suffice (11 models, TruthfulQA)")
def _few(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    """The AUC with five components, against a tuned full-width probe in `control`. Supported if
    the paired lead is above -0.05, contradicted if it is below."""
    if (rows := usable(tables["dimension_sweep"], k=USUAL_K)).empty:
        return no_figure(tables["dimension_sweep"])
    row = rows.iloc[0]
    return above(*interval(row, "lead"), -MARGIN).showing(*interval(row), row.full_width)


@claim(
    "B1.more_are_worse", "More dimensions are worse", "0.758 at 3, 0.621 at 32 (GPT-2, TruthfulQA)"
)
def _more(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    """The fall in AUC from 5 components to 32, beside that on data with one planted direction.
    Supported if it is above 0 and beats that control."""
    if (rows := usable(tables["dimension_sweep"])).empty:
        return no_figure(tables["dimension_sweep"])
    few, many = (rows.set_index("k").loc[k] for k in (USUAL_K, MAX_K))
    fall, planted = gap(interval(few), interval(many)), few["null"] - many["null"]
    found = controlled(above(*fall), {"one planted direction": less(fall, planted)})
    return found.showing(*fall, planted)


@claim("B4.curved", "The PLS subspace is curved", "geodesic ratio 1.39-1.50 (TruthfulQA)")
def _curved(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    """Geodesic over straight distance, beside a flat Gaussian. Supported if it beats that control
    by 0.05, and explained by it if the excess is shown to be less."""
    if (rows := usable(tables["curvature"], space="pls")).empty:
        return no_figure(tables["curvature"])
    row = rows.iloc[0]
    leads = {"a flat Gaussian": less(interval(row, "excess"), MARGIN)}
    return over_controls(leads, margin=0).showing(*interval(row), row["null"])


@claim(
    "B5.compression",
    "Intrinsic dimension falls with depth",
    "from 20-55 to 8-12 (11 models, TruthfulQA)",
    needs_signal=False,
)
def _compression(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    """The mean over the stored layers in the last 30% of the model, against those in its first 30%
    in `control`. Supported if it is lower, contradicted if it is higher."""
    if (rows := usable(tables["phases"], measure="intrinsic_dimension")).empty:
        return no_figure(tables["phases"])
    by_phase = rows.set_index("phase")
    if lacking := [phase for phase in (EARLY, LATE) if phase not in by_phase.index]:
        return missing(f"no stored layer at {lacking[0]} of the model's depth has a figure")
    early, late = interval(by_phase.loc[EARLY]), interval(by_phase.loc[LATE])
    return below(*gap(late, early)).showing(*late, early[0])


@claim("B5.layer", "The layer matters more than k", "11 times more (11 models, TruthfulQA)")
def _layer(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    """The AUC gained by the chosen layer over the first stored one, against that gained by 5
    components over 1 in `control`. Supported if it is the larger, and the gain over the middle
    stored layer beats that control too, since the first is the worst there is."""
    if (rows := usable(tables["gains"])).empty:
        return no_figure(tables["gains"])
    first, middle, size = (interval(row) for _, row in rows.iterrows())
    leads = {"the choice of k": gap(middle, size)}
    return controlled(above(*gap(first, size)), leads).showing(*first, size[0])


@claim(
    "B10.mean_difference",
    "The difference of means needs PLS space",
    "0.47 at full width, 0.77 in PLS (GPT-2, TruthfulQA)",
)
def _mean_difference(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    """Its AUC in PLS space, against the raw full space in `control`. Supported if it is higher
    and beats standardising alone; contradicted if it is under 0.05 higher."""
    if (rows := usable(tables["mean_difference"])).empty:
        return no_figure(tables["mean_difference"])
    aucs = rows.set_index("space")
    pls, raw = interval(aucs.loc["pls"]), interval(aucs.loc["raw"])
    leads = {"standardising alone": gap(pls, interval(aucs.loc["standardised"]))}
    found = controlled(exceeds(*gap(pls, raw)), leads)
    return found.showing(*pls, raw[0])
