"""What a fresh probe can still read once one direction is erased."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr

from beliefprobe.engine.job import Job
from beliefprobe.experiments.erasure.maps import LEARNED
from beliefprobe.experiments.erasure.specs import EraseSpec
from beliefprobe.experiments.erasure.splits import PROBES, Refitting
from beliefprobe.experiments.erasure.tables import ERASURE
from beliefprobe.experiments.steering.fold_probes import load_problems
from beliefprobe.stats.auc import SIGNIFICANCE, FoldedAuc
from beliefprobe.stats.intervals import CRITICAL_Z, columns
from beliefprobe.stats.multiple import holm


class Condition(NamedTuple):
    """What one row of the table is about."""

    splits: str
    eraser: str
    probe: str


Aucs = dict[Condition, FoldedAuc]


def run(job: Job, spec: EraseSpec) -> None:
    whole = load_problems(spec.probed, spec.position, spec.subset)
    data = whole.take(np.sort(whole.sample(spec.rows, spec.seed).rows))
    split = data.split
    if split.status == "ok":
        features = {fold: data.states(data.layer_of(fold)) for fold in split.judged_folds}
        table = erasure_table(Refitting(split, features, spec.seed), spec.planted, spec.margin)
    else:
        table = pd.DataFrame([{"verdict": "inconclusive"}])
    job.save_table(ERASURE, table.assign(n=len(split.labels), status=split.status))


def erasure_table(real: Refitting, draws: int, margin: float) -> pd.DataFrame:
    """Computes the AUC in each condition, and judges it against `draws` planted data sets."""
    erasers = ["none", *LEARNED]
    aucs = _aucs(real, "same_rows", [*erasers, "random"])
    aucs |= _aucs(real, "three_splits", [*erasers, "random"])
    unerased = aucs[Condition("three_splits", "none", "logistic")].value
    planted = [
        _aucs(real.planted(draw, unerased), "three_splits", erasers) for draw in range(draws)
    ]
    rows = [_row(condition, aucs, planted) for condition in aucs]
    table = pd.DataFrame(rows).assign(verdict="measured")
    learned = table.eraser.isin(LEARNED)
    # Equal class means leave a linear probe nothing to fit, whatever the data.
    by_algebra = learned & (table.splits == "same_rows") & (table.probe == "logistic")
    table.loc[by_algebra, "verdict"] = "explained_by_control"
    tested = learned & (table.splits == "three_splits")
    table.loc[tested, "p_holm"] = holm(table.p_value[tested])
    table.loc[tested, "verdict"] = [_verdict(row, margin) for row in table[tested].itertuples()]
    return table.drop(columns="p_value")


def _aucs(data: Refitting, splits: str, erasers: list[str]) -> Aucs:
    return {
        Condition(splits, eraser, probe): auc
        for eraser in erasers
        for probe, auc in data.aucs(splits, eraser, list(PROBES)).items()
    }


def _row(condition: Condition, real: Aucs, planted: list[Aucs]) -> dict[str, Any]:
    auc = real[condition]
    row = condition._asdict() | columns("auc", auc.interval())
    if condition not in planted[0]:
        return row
    planted_aucs = [draw[condition] for draw in planted]
    row["planted_auc"] = np.mean([planted_auc.value for planted_auc in planted_aucs])
    if condition.eraser not in LEARNED:
        return row
    excess = auc.value - row["planted_auc"]
    variance_of_mean = np.mean(list(map(_variance, planted_aucs))) / len(planted)
    error = np.sqrt(_variance(auc) + variance_of_mean)
    random = real[condition._replace(eraser="random")]
    return row | {
        "excess_low": excess - CRITICAL_Z * error,
        "excess_high": excess + CRITICAL_Z * error,
        "p_value": 2 * ndtr(-abs(excess) / error),
        "p_random": random.p_value_against(auc) if random.value > auc.value else 1.0,
    }


def _variance(auc: FoldedAuc) -> float:
    """Returns that of a normal estimate whose interval is as wide."""
    interval = auc.interval()
    return ((interval.high - interval.low) / (2 * CRITICAL_Z)) ** 2


def _verdict(row: Any, margin: float) -> str:
    """Judges the claim that the one direction holds all that this probe reads."""
    if row.p_holm < SIGNIFICANCE and row.excess_low > 0:
        return "contradicted"
    if row.excess_high < margin and row.p_random < SIGNIFICANCE:
        return "supported"
    return "inconclusive"
