"""Verdicts on a probe moved from each source in turn, as a mean would hide an inverted one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from beliefprobe.core.controls import CONTROLS
from beliefprobe.report.claims.base import Evidence, Judge, Tables, above, below, missing
from beliefprobe.report.claims.leads import controlled, exceeds, for_all, given_signal, text_leads
from beliefprobe.report.claims.tools import interval, no_figure, usable
from beliefprobe.stats.auc import CHANCE
from beliefprobe.stats.verdicts import MARGIN


@dataclass(frozen=True)
class Pair:
    """One method, moved from one source to the data set that is judged."""

    moved: pd.Series
    at_home: pd.Series
    """The data set's own probe, by the same method."""
    aucs: pd.Series
    """By method, from the same source."""
    differences: pd.DataFrame
    """The method's paired lead over each of the others."""


def between_datasets(answers: str, method: str, decide: Callable[[Pair], Evidence]) -> Judge:
    def judge(tables: Tables, probes: Sequence[str]) -> Evidence | None:
        table = tables["transfer"]
        if table.empty or table.answers.iloc[0] != answers:
            return None
        cells = usable(table, method=method).set_index("source")
        if len(cells) < 2:
            return no_figure(table)
        at_home, others = cells.loc[table.dataset.iloc[0]], cells.drop(table.dataset.iloc[0])
        # A probe that works nowhere is at chance here too, which says nothing about transfer.
        at_chance = (others.auc_low <= CHANCE) & (others.auc_high >= CHANCE)
        others = others[(others.source_auc_low > CHANCE) | ~at_chance]
        if others.empty:
            return missing("no other set's probe beats chance")
        cases = {}
        for source, moved in others.iterrows():
            aucs = usable(table, source=source).set_index("method").auc
            differences = usable(tables["transfer_differences"], source=source, method=method)
            cases[str(source)] = decide(Pair(moved, at_home, aucs, differences))
        return _for_all_sources(cases, others, at_home)

    return judge


def serves(pair: Pair) -> Evidence:
    evidence = exceeds(*interval(pair.moved, "auc"), CHANCE)
    evidence = controlled(evidence, text_leads(pair.differences, "against"))
    evidence = replace(evidence, control=pair.aucs[evidence.against])
    refuted = evidence.verdict == "contradicted"
    return given_signal(evidence, pair.at_home.auc_low) if refuted else evidence


def falls_to_chance(pair: Pair) -> Evidence:
    auc = interval(pair.moved, "auc")
    sides = {"upper": below(*auc, CHANCE + MARGIN), "lower": above(*auc, CHANCE - MARGIN)}
    refuted = [side for side in sides.values() if side.verdict == "contradicted"]
    # The intervals are two-sided already, so the two bounds need no further correction.
    evidence = refuted[0] if refuted else for_all(sides)[1]
    if evidence.verdict == "supported":
        evidence = given_signal(evidence, pair.at_home.auc_low)
    return replace(evidence, control=pair.aucs.filter(items=list(CONTROLS)).max())


def pls_gains(pair: Pair) -> Evidence:
    leads = pair.differences.set_index("against")
    tuned = interval(leads.loc["full_tuned"], "lead")
    evidence = exceeds(*interval(leads.loc["full"], "lead"))
    evidence = replace(controlled(evidence, {"a tuned penalty": tuned}), control=tuned[0])
    if evidence.verdict != "contradicted" and pair.moved.auc_low <= CHANCE:
        return evidence.undecided("the moved PLS probe does not beat chance")
    return evidence


def between_models(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    if (rows := usable(tables["model_transfer"])).empty:
        return no_figure(tables["model_transfer"])
    by_source, cases = rows.set_index("source"), {}
    at_home = by_source.loc[rows.model.iloc[0]]
    for source, differences in tables["model_transfer_differences"].groupby("source", sort=False):
        moved = by_source.loc[str(source)]
        evidence = exceeds(*interval(moved, "auc"), CHANCE)
        evidence = controlled(evidence, text_leads(differences, "against"))
        value, low, high = (1 + change / at_home.auc for change in interval(moved, "change"))
        control = differences.set_index("against").rival_auc[evidence.against] / at_home.auc
        evidence = evidence.showing(value, low, high, control)
        cases[str(source)] = given_signal(evidence, at_home.auc_low)
    return _for_all_sources(cases, by_source.loc[list(cases)], at_home)


def _for_all_sources(cases: Mapping[str, Evidence], moved: pd.DataFrame, at_home: Any) -> Evidence:
    source, evidence = for_all(cases)
    aucs = ", ".join(_describe(str(name), row) for name, row in moved.iterrows())
    reason = f"from {source}, {evidence.note}" if evidence.note else ""
    note = f"AUC is {aucs}, and {at_home.auc:.2f} for its own probe"
    return replace(evidence, against=source, note=note).noting(reason)


def _describe(source: str, row: Any) -> str:
    inverted = ", which is inverted" if row.auc_high < CHANCE else ""
    return f"{row.auc:.2f} from {source} ({row.auc_low:.2f} to {row.auc_high:.2f}{inverted})"
