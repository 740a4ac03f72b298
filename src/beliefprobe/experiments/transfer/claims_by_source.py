"""Verdicts on a probe moved from each source in turn, as a mean would hide an inverted one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from beliefprobe.core.controls import CONTROLS
from beliefprobe.report.claims.controls import controlled, text_differences
from beliefprobe.report.claims.evidence import Evidence, for_all, missing, no_estimate
from beliefprobe.report.claims.thresholds import between, exceeds, given_signal
from beliefprobe.report.rows import Tables, estimate_of, usable
from beliefprobe.stats.auc import CHANCE
from beliefprobe.stats.verdicts import MARGIN


@dataclass(frozen=True)
class MovedProbe:
    """One method's probe, trained on one source and tested on the data set that is judged."""

    moved: pd.Series
    at_home: pd.Series
    """The data set's own probe, by the same method."""
    aucs: pd.Series
    """By method, from the same source."""
    differences: pd.DataFrame
    """The method's paired difference in AUC from each of the others."""


def between_datasets(
    answers: str,
    method: str,
    decide: Callable[[MovedProbe], Evidence],
    tables: Tables,
    probes: Sequence[str],
) -> Evidence | None:
    """Judges a method's probe from every other data set with this kind of answers."""
    table = tables["transfer"]
    if table.empty or table.answers.iloc[0] != answers:
        return None
    by_source = usable(table, method=method).set_index("source")
    if len(by_source) < 2:
        return no_estimate(table)
    dataset = table.dataset.iloc[0]
    at_home, others = by_source.loc[dataset], by_source.drop(dataset)
    # A probe that works nowhere is at chance here too, which says nothing about transfer.
    at_chance = (others.auc_low <= CHANCE) & (others.auc_high >= CHANCE)
    others = others[(others.source_auc_low > CHANCE) | ~at_chance]
    if others.empty:
        return missing("no other set's probe beats chance")
    cases = {}
    for source, moved in others.iterrows():
        aucs = usable(table, source=source).set_index("method").auc
        differences = usable(tables["transfer_differences"], source=source, method=method)
        cases[str(source)] = decide(MovedProbe(moved, at_home, aucs, differences))
    return _for_all_sources(cases, others, at_home)


def serves(probe: MovedProbe) -> Evidence:
    """Judges whether the moved probe beats chance and the text controls."""
    evidence = _beats_chance_and_text(probe.moved, probe.differences)
    evidence = replace(evidence, control=probe.aucs[evidence.against])
    if evidence.verdict == "contradicted":
        return given_signal(evidence, probe.at_home.auc_low)
    return evidence


def falls_to_chance(probe: MovedProbe) -> Evidence:
    """Judges whether the moved probe's AUC lies within the margin of chance."""
    evidence = between(estimate_of(probe.moved, "auc"), CHANCE - MARGIN, CHANCE + MARGIN)
    if evidence.verdict == "supported":
        evidence = given_signal(evidence, probe.at_home.auc_low)
    return replace(evidence, control=probe.aucs.filter(items=list(CONTROLS)).max())


def pls_gains(probe: MovedProbe) -> Evidence:
    """Judges whether the moved PLS probe beats the full-width ones, tuned or not."""
    differences = probe.differences.set_index("against")
    over_full = estimate_of(differences.loc["full"], "lead")
    over_tuned = estimate_of(differences.loc["full_tuned"], "lead")
    evidence = controlled(exceeds(over_full), {"a tuned penalty": over_tuned})
    evidence = replace(evidence, control=over_tuned.value)
    if evidence.verdict != "contradicted" and probe.moved.auc_low <= CHANCE:
        return evidence.undecided("the moved PLS probe does not beat chance")
    return evidence


def between_models(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    """Judges every other model's probe on this model, and shows the share of the AUC retained."""
    if (rows := usable(tables["model_transfer"])).empty:
        return no_estimate(tables["model_transfer"])
    by_source, cases = rows.set_index("source"), {}
    at_home = by_source.loc[rows.model.iloc[0]]
    for source, differences in tables["model_transfer_differences"].groupby("source", sort=False):
        moved = by_source.loc[str(source)]
        evidence = _beats_chance_and_text(moved, differences)
        retained = estimate_of(moved, "change").transformed(lambda change: 1 + change / at_home.auc)
        control_auc = differences.set_index("against").rival_auc[evidence.against]
        evidence = evidence.showing(retained, control_auc / at_home.auc)
        cases[str(source)] = given_signal(evidence, at_home.auc_low)
    return _for_all_sources(cases, by_source.loc[list(cases)], at_home)


def _beats_chance_and_text(moved: Any, differences: pd.DataFrame) -> Evidence:
    evidence = exceeds(estimate_of(moved, "auc"), CHANCE)
    return controlled(evidence, text_differences(differences, "against", "lead"))


def _for_all_sources(cases: Mapping[str, Evidence], moved: pd.DataFrame, at_home: Any) -> Evidence:
    source, evidence = for_all(cases)
    aucs = ", ".join(_describe(str(name), row) for name, row in moved.iterrows())
    reason = f"from {source}, {evidence.note}" if evidence.note else ""
    note = f"AUC is {aucs}, and {at_home.auc:.2f} for its own probe"
    return replace(evidence, against=source, note=note).noting(reason)


def _describe(source: str, row: Any) -> str:
    inverted = ", which is inverted" if row.auc_high < CHANCE else ""
    return f"{row.auc:.2f} from {source} ({row.auc_low:.2f} to {row.auc_high:.2f}{inverted})"
