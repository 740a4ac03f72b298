"""Claims about erasing the direction."""

from collections.abc import Sequence
from functools import partial

from beliefprobe.experiments.steering.claims import IF_IT_ACTS, first_arm
from beliefprobe.report.claims.base import Claim, Evidence, Tables
from beliefprobe.report.claims.tools import collect, interval, no_figure, usable

CLAIMS: list[Claim] = []
claim = partial(collect, CLAIMS)


@claim("B7.one_direction", "One direction holds all that a probe reads", "near chance (TruthfulQA)")
def _one_direction(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    """The logistic probe's AUC after erasing the top PLS direction, on three splits, against data
    with one planted direction in `control`. Contradicted if more is left than there; supported
    if under 0.05 more is left and erasing a random direction does less."""
    rows = usable(tables["erasure"], splits="three_splits", eraser="pls", probe="logistic")
    if rows.empty:
        return no_figure(tables["erasure"])
    row = rows.iloc[0]
    return Evidence(row.verdict, *interval(row, "auc"), row.planted_auc)


@claim("B7.answers", "Erasing it while the model answers moves accuracy", "not in the papers")
def _answers(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    """The change in accuracy, beside the largest under a random eraser, judged as `B6.causal` is
    but in either direction."""
    if (table := tables["erasure_generation"]).empty:
        return None
    arms = usable(table, protocol="erase")
    return first_arm(arms, IF_IT_ACTS) if len(arms) else no_figure(table)
