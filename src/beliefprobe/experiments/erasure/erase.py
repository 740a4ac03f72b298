"""What a fresh probe can still read once one direction is erased."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from beliefprobe.engine.job import Job
from beliefprobe.experiments.erasure.maps import LEARNED
from beliefprobe.experiments.erasure.splits import PROBES, Refitting
from beliefprobe.experiments.steering.fold_probes import load_problems
from beliefprobe.stats.auc import SIGNIFICANCE, FoldedAuc
from beliefprobe.stats.intervals import CRITICAL_Z
from beliefprobe.stats.multiple import holm

COLUMNS = [
    *("splits", "eraser", "probe", "auc", "auc_low", "auc_high", "planted_auc"),
    *("excess_low", "excess_high", "p_holm", "p_random", "n", "verdict", "status"),
]
Aucs = dict[tuple[str, str, str], FoldedAuc]


def run(job: Job) -> None:
    settings, folders = job.settings, job.inputs["target"]
    paths = folders["examples"], folders["store"], folders["selection"]
    whole = load_problems(*paths, settings["position"], settings["subset"])
    data = whole.take(np.sort(whole.sample(settings["rows"], settings["seed"]).rows))
    split = data.split
    table = pd.DataFrame([{"verdict": "inconclusive"}])
    if split.status == "ok":
        features = {fold: data.states(data.layer_of(fold)) for fold in split.judged_folds}
        real = Refitting(split, features, settings["seed"])
        table = erasure_table(real, settings["planted"], settings["margin"])
    table = table.assign(n=len(split.labels), status=split.status)
    job.save("erasure", table.reindex(columns=COLUMNS))


def erasure_table(real: Refitting, draws: int, margin: float) -> pd.DataFrame:
    erasers = ["none", *LEARNED, "random"]
    aucs = _aucs(real, "same_rows", erasers) | _aucs(real, "three_splits", erasers)
    unerased = aucs["three_splits", "none", "logistic"].value
    planted = [
        _aucs(real.planted(draw, unerased), "three_splits", erasers[:-1]) for draw in range(draws)
    ]
    table = pd.DataFrame([_row(key, aucs, planted) for key in aucs]).assign(verdict="measured")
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
        (splits, eraser, probe): auc
        for eraser in erasers
        for probe, auc in data.aucs(splits, eraser, list(PROBES)).items()
    }


def _row(key: tuple[str, str, str], aucs: Aucs, planted: list[Aucs]) -> dict[str, Any]:
    (splits, eraser, probe), own = key, aucs[key]
    row: dict[str, Any] = dict(zip(COLUMNS, [*key, *own.interval()], strict=False))
    if key not in planted[0]:
        return row
    row["planted_auc"] = np.mean([each[key].value for each in planted])
    if eraser in LEARNED:
        variances = [_variance(each[key]) for each in planted]
        error = np.sqrt(_variance(own) + np.mean(variances) / len(planted))
        excess, random = own.value - row["planted_auc"], aucs[splits, "random", probe]
        row |= {
            "excess_low": excess - CRITICAL_Z * error,
            "excess_high": excess + CRITICAL_Z * error,
            "p_value": 2 * ndtr(-abs(excess) / error),
            "p_random": random.p_value_against(own) if random.value > own.value else 1.0,
        }
    return row


def _variance(auc: FoldedAuc) -> float:
    interval = auc.interval()
    return ((interval.high - interval.low) / (2 * CRITICAL_Z)) ** 2


def _verdict(row: Any, margin: float) -> str:
    """On the claim that the one direction holds all that this probe reads."""
    if row.p_holm < SIGNIFICANCE and row.excess_low > 0:
        return "contradicted"
    if row.excess_high < margin and row.p_random < SIGNIFICANCE:
        return "supported"
    return "inconclusive"
