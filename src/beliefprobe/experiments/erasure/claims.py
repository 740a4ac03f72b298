"""Claims about erasing the direction."""

from collections.abc import Sequence

from beliefprobe.experiments.probing.claims import SIGNAL
from beliefprobe.experiments.steering.claims import IF_IT_ACTS, judge_first_arm
from beliefprobe.report.claims.base import Claim
from beliefprobe.report.claims.evidence import Evidence, no_estimate
from beliefprobe.report.rows import Tables, estimate_of, usable


def _one_direction(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    rows = usable(tables["erasure"], splits="three_splits", eraser="pls", probe="logistic")
    if rows.empty:
        return no_estimate(tables["erasure"])
    row = rows.iloc[0]
    return Evidence(row.verdict).showing(estimate_of(row, "auc"), row.planted_auc)


def _answers(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    if (table := tables["erasure_generation"]).empty:
        return None
    arms = usable(table, protocol="erase")
    return judge_first_arm(arms, IF_IT_ACTS) if len(arms) else no_estimate(table)


CLAIMS = [
    Claim(
        id="B7.one_direction",
        says="One direction holds all that a probe reads",
        paper_value="near chance (TruthfulQA)",
        rule="The logistic probe's AUC after erasing the top PLS direction, on three splits, "
        "against data with one planted direction in `control`. Contradicted if more is left than "
        "there; supported if under 0.05 more is left and erasing a random direction does less.",
        judge=_one_direction,
        requires=SIGNAL,
    ),
    Claim(
        id="B7.answers",
        says="Erasing it while the model answers moves accuracy",
        paper_value="not in the papers",
        rule="The change in accuracy, beside the largest under a random eraser, judged as "
        "`B6.causal` is but in either direction.",
        judge=_answers,
        requires=SIGNAL,
    ),
]
