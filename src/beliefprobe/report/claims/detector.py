"""Claims about putting the signal to use."""

from collections.abc import Sequence
from functools import partial

from beliefprobe.report.claims.base import Claim, Evidence, Tables, above, below
from beliefprobe.report.claims.tools import collect, interval, no_figure, usable

CLAIMS: list[Claim] = []
claim = partial(collect, CLAIMS)
SKIPPED = 0.25


@claim("A10.routing", "Skipping predicted failures saves tokens cheaply", "proposed, not measured")
def _routing(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    """The share of solved problems lost by skipping the lowest-scored quarter, against the share
    of tokens saved in `control`, which skipping at random would lose. Supported if it is less."""
    if (rows := usable(tables["tokens_saved"], skipped=SKIPPED)).empty:
        return None
    return below(*interval(rows.iloc[0], "lost"), rows.tokens_saved.iloc[0])


@claim(
    "B13.detector",
    "One pass detects errors",
    "AUC 0.80 (GPT-2, TruthfulQA) at under 1 ms a token",
    needs_signal=False,
)
def _detects(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    """The detector's nested AUC, beside a bag of words in `control`. Supported if it is above
    0.5, but explained by the control if the bag of words does at least as well."""
    if (rows := usable(tables["detector"], method="detector")).empty:
        return no_figure(tables["detector"])
    words = usable(tables["detector_comparisons"], method="detector", against="bag_of_words").iloc[
        0
    ]
    auc = interval(rows.iloc[0], "auc")
    found = above(*auc, 0.5).unless_control(words.auc_difference <= 0)
    return found.showing(*auc, words.rival_auc)


@claim("B13.better", "Ours beats the paper's detector", "5-D PLS, nearest centroid")
def _better(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    """The paired lead in AUC over the nearest centroid in 5-D PLS space, with its layer chosen in
    the training folds. Supported if it is above 0, contradicted if it is below."""
    rows = usable(tables["detector_comparisons"], method="detector", against="pls_centroid")
    if rows.empty:
        return no_figure(tables["detector"])
    return above(*rows[["auc_difference", "low", "high"]].iloc[0])
