"""Judges every claim, for each model and data set."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict

import numpy as np
import pandas as pd

from beliefprobe.report.claims.base import Claim, Evidence, Tables, not_run
from beliefprobe.report.claims.leads import NO_SIGNAL
from beliefprobe.report.claims.tools import NOT_MEASURED
from beliefprobe.stats.auc import SIGNIFICANCE
from beliefprobe.stats.multiple import holm

SIGNAL = "A3.signal"
CORRECTED = "not significant after Holm's correction"
COLUMNS = ["claim", "model", "dataset", "value", "low", "high", "control", "paper_value", "verdict"]


def judge(
    tables: Tables, claims: Sequence[tuple[Sequence[str], Claim]], probes: Sequence[str]
) -> pd.DataFrame:
    """Each claim comes with the names of its experiment's tables."""
    pieces = [
        _judge_one(own, claims, probes).assign(model=model, dataset=dataset)
        for model, dataset, own in by_study(tables)
    ]
    return pd.concat(pieces, ignore_index=True)[[*COLUMNS, "p_holm", "says", "note", "against"]]


def by_study(tables: Tables) -> Iterator[tuple[str, str, Tables]]:
    """Each model and data set, with its rows of every table."""
    owners = pd.concat([table[["model", "dataset"]] for table in tables.values()])
    for model, dataset in owners.dropna().drop_duplicates().itertuples(index=False):
        yield (
            model,
            dataset,
            {
                name: table[(table.model == model) & (table.dataset == dataset)]
                for name, table in tables.items()
            },
        )


def _judge_one(
    tables: Tables, claims: Sequence[tuple[Sequence[str], Claim]], probes: Sequence[str]
) -> pd.DataFrame:
    found = [_evidence(tables, names, claim, probes) for names, claim in claims]
    # An undecided claim was a test too, so it counts among them.
    tested = [
        index
        for index, evidence in enumerate(found)
        if pd.notna(evidence.p_value)
        or (evidence.verdict == "inconclusive" and pd.notna(evidence.low))
    ]
    p_values = np.array([evidence.p_value for evidence in found], float)
    p_holm = np.full(len(found), np.nan)
    p_holm[tested] = holm(np.nan_to_num(p_values[tested], nan=1))
    p_holm[np.isnan(p_values)] = np.nan
    judged = [
        (claim, evidence.undecided(CORRECTED) if p_value >= SIGNIFICANCE else evidence)
        for (_, claim), evidence, p_value in zip(claims, found, p_holm, strict=True)
    ]
    no_signal = any(c.id == SIGNAL and evidence.verdict != "supported" for c, evidence in judged)
    rows = []
    for claim, evidence in judged:
        positive = evidence.verdict in ("supported", "explained_by_control")
        empty = no_signal and claim.needs_signal and positive
        about = {"claim": claim.id, "says": claim.says, "paper_value": claim.paper_value}
        rows.append(about | asdict(evidence.undecided(NO_SIGNAL) if empty else evidence))
    return pd.DataFrame(rows).assign(p_holm=p_holm)


def _evidence(
    tables: Tables, names: Sequence[str], claim: Claim, probes: Sequence[str]
) -> Evidence:
    if not applies(tables, names):
        return not_run("its experiment did not run here")
    return claim.judge(tables, probes) or not_run(NOT_MEASURED)


def applies(tables: Tables, names: Sequence[str]) -> bool:
    """Whether an experiment, given by the tables that are its own, has rows here."""
    return any(len(tables.get(name, ())) for name in names)
