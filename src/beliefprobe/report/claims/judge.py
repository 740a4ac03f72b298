"""Judges every claim, for each model and data set."""

from collections.abc import Sequence
from dataclasses import asdict

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from beliefprobe.report.claims.base import Claim
from beliefprobe.report.claims.evidence import NOT_MEASURED, Evidence, not_run
from beliefprobe.report.rows import Tables, by_model_and_dataset, has_rows
from beliefprobe.stats.auc import SIGNIFICANCE
from beliefprobe.stats.multiple import holm

Claims = Sequence[tuple[Sequence[str], Claim]]
"""Each claim, after the names of the tables that its experiment alone makes."""
CORRECTED = "not significant after Holm's correction"
COLUMNS = [
    *("claim", "model", "dataset", "value", "low", "high", "control", "paper_value", "verdict"),
    *("p_holm", "says", "note", "against"),
]


def judge(tables: Tables, claims: Claims, probes: Sequence[str]) -> pd.DataFrame:
    """Returns the table `claims`, with a row for each claim, model and data set."""
    pieces = [
        _judge_together(rows, claims, probes).assign(model=model, dataset=dataset)
        for model, dataset, rows in by_model_and_dataset(tables)
    ]
    return pd.concat(pieces, ignore_index=True)[COLUMNS]


def _judge_together(tables: Tables, claims: Claims, probes: Sequence[str]) -> pd.DataFrame:
    """Judges one model's and data set's claims, then corrects them and checks preconditions."""
    found = [_evidence(tables, names, claim, probes) for names, claim in claims]
    p_holm = _corrected_p_values(found)
    corrected = {
        claim.id: evidence.undecided(CORRECTED) if p_value >= SIGNIFICANCE else evidence
        for (_, claim), evidence, p_value in zip(claims, found, p_holm, strict=True)
    }
    supported = {name for name, evidence in corrected.items() if evidence.verdict == "supported"}
    rows = []
    for _, claim in claims:
        evidence = corrected[claim.id]
        if claim.requires and claim.requires.claim not in supported and evidence.shows_pattern:
            evidence = evidence.undecided(claim.requires.reason)
        about = {"claim": claim.id, "says": claim.says, "paper_value": claim.paper_value}
        rows.append(about | asdict(evidence))
    return pd.DataFrame(rows).assign(p_holm=p_holm)


def _evidence(
    tables: Tables, names: Sequence[str], claim: Claim, probes: Sequence[str]
) -> Evidence:
    if not has_rows(tables, names):
        return not_run("its experiment did not run here")
    return claim.judge(tables, probes) or not_run(NOT_MEASURED)


def _corrected_p_values(found: Sequence[Evidence]) -> NDArray[np.float64]:
    """Applies Holm's correction. Evidence without a p-value gets NaN."""
    p_values = np.array([evidence.p_value for evidence in found], float)
    decided = ~np.isnan(p_values)
    # An interval that decided nothing was a test too, so it counts among them.
    undecided = [
        evidence.verdict == "inconclusive" and pd.notna(evidence.low) for evidence in found
    ]
    tested = decided | np.array(undecided, bool)
    corrected = np.full(len(found), np.nan)
    corrected[tested] = holm(np.nan_to_num(p_values[tested], nan=1))
    return np.where(decided, corrected, np.nan)
