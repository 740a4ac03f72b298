"""What transfers onto one model and data set."""

from collections.abc import Sequence

import pandas as pd

from beliefprobe.experiments.transfer.names import OTHERS, WORDS
from beliefprobe.report.sections.phrasing import no_figure, signed, yes_or_no
from beliefprobe.report.sections.probing import Tables, auc_with_interval

SHOWN = {
    "Transfer from other data sets": "transfer",
    "Transfer from other data sets, paired differences": "transfer_differences",
    "Transfer from other models": "model_transfer",
    "Size and depth": "scaling",
    "Generation gap": "generation_gap",
}


def findings(tables: Tables, probes: Sequence[str]) -> list[tuple[str, str]]:
    asked = [
        ("Do probes from the other data sets work here?", "transfer", _datasets),
        ("Do the other models' probes work on this one?", "model_transfer", _models),
        ("Are its own answers harder to judge than given ones?", "generation_gap", _gap),
    ]
    return [
        (question, answer(tables[name])) for question, name, answer in asked if len(tables[name])
    ]


def _datasets(rows: pd.DataFrame) -> str:
    means = rows[rows.source == OTHERS].set_index("method")
    if means.empty:
        return no_figure(rows)
    own = rows.auc[(rows.source == rows.dataset) & (rows.method == "pls")].iloc[0]
    return (
        f"{'Yes' if means.auc_low['pls'] > 0.5 else 'Not shown'}: their 5-D PLS probes average AUC "
        f"{auc_with_interval(means.loc['pls'])}, against {own:.2f} for this set's own. Moved "
        f"likewise, a bag of words gives {means.auc[WORDS]:.2f} and length "
        f"{means.auc['length']:.2f}."
    )


def _models(rows: pd.DataFrame) -> str:
    if (rows.status != "ok").any():
        return no_figure(rows)
    by_source = rows.set_index("source")
    mapped = by_source.loc[OTHERS]
    return (
        f"{'Yes' if mapped.auc_low > 0.5 else 'Not shown'}: through a linear map they average AUC "
        f"{auc_with_interval(mapped)}, which is {mapped.retained:.0%} of its own probe's. A bag of "
        f"words mapped likewise gives {by_source.auc[WORDS]:.2f}."
    )


def _gap(rows: pd.DataFrame) -> str:
    if (rows.status != "ok").any():
        return no_figure(rows)
    by_method = rows.set_index("method")
    given = by_method.loc["given"]
    verdict = yes_or_no(given.gap_low, given.gap_high)
    return (
        f"{verdict}: AUC is {given.auc:.2f} on those in {given.given} and "
        f"{by_method.auc['own']:.2f} on its own, a gap of {signed(given, 'gap')}."
    )
