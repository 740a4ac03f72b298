"""Judges every claim that applies, for each model and data set."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict

import pandas as pd

from beliefprobe.report.claims.base import Claim, Tables
from beliefprobe.stats.auc import SIGNIFICANCE
from beliefprobe.stats.multiple import holm

SIGNAL = "A3.signal"
COLUMNS = ["claim", "model", "dataset", "value", "low", "high", "control", "paper_value", "verdict"]


def judge(
    tables: Tables, claims: Sequence[tuple[Sequence[str], Claim]], probes: Sequence[str]
) -> pd.DataFrame:
    """Each claim comes with the names of its experiment's tables."""
    pieces = [
        _judge_one(own, claims, probes).assign(model=model, dataset=dataset)
        for model, dataset, own in by_study(tables)
    ]
    return pd.concat(pieces, ignore_index=True)[[*COLUMNS, "p_holm", "says", "note"]]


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
    found = [
        (claim, evidence)
        for names, claim in claims
        if applies(tables, names) and (evidence := claim.judge(tables, probes))
    ]
    rows = pd.DataFrame(
        [
            asdict(evidence) | {"claim": c.id, "says": c.says, "paper_value": c.paper_value}
            for c, evidence in found
        ],
        columns=[*COLUMNS, "p_value", "says", "note"],
    )
    # An undecided claim was a test too, so it counts among them.
    tested = rows.p_value.notna() | ((rows.verdict == "inconclusive") & rows.low.notna())
    rows["p_holm"] = pd.Series(holm(rows.p_value[tested].fillna(1)), rows.index[tested])
    rows["p_holm"] = rows.p_holm.where(rows.p_value.notna())
    lost = rows.p_holm >= SIGNIFICANCE
    rows.loc[lost, ["verdict", "note"]] = "inconclusive", "not significant after Holm's correction"
    signal = rows.verdict[rows.claim == SIGNAL]
    if len(signal) and signal.iloc[0] != "supported":
        empty = rows.claim.isin([c.id for c, _ in found if c.needs_signal])
        empty &= rows.verdict.isin(["supported", "explained_by_control"])
        rows.loc[empty, ["verdict", "note"]] = "inconclusive", "the probe does not beat chance"
    return rows


def applies(tables: Tables, names: Sequence[str]) -> bool:
    """Whether an experiment, given by the tables that are its own, has rows here."""
    return any(len(tables[name]) for name in names)
