"""How the probe compares with its baselines, for one model on one data set."""

from collections.abc import Sequence

import pandas as pd

from beliefprobe.report.claims.baselines import PAPER_LABELS
from beliefprobe.report.sections.phrasing import no_figure, signed
from beliefprobe.report.sections.probing import SIGNIFICANCE, Tables, auc_with_interval

SHOWN = {
    "Baselines, and the probe's lead over each": "baselines",
    "Few labels": "few_labels",
    "Paraphrases": "paraphrases",
    "Single SAE features": "sae",
}
QUESTIONS = {
    "output": "Having read the answer, does the probe beat the model's own confidence?",
    "sampling": "Before the answer, does the probe beat semantic entropy?",
}


def findings(tables: Tables, probes: Sequence[str]) -> list[tuple[str, str]]:
    table, answers = tables["baselines"], []
    for family, question in QUESTIONS.items():
        if len(rows := table[table.family == family]):
            answers.append((question, _against(rows)))
    curve = tables["few_labels"].query("status == 'ok' and method == 'centroid'")
    if len(few := curve[curve.labels == PAPER_LABELS]):
        every = curve.iloc[-1]
        reached = f"The centroid reaches AUC {auc_with_interval(few.iloc[0])}"
        question = f"What do {PAPER_LABELS} labels give?"
        answers.append((question, f"{reached}, against {every.auc:.2f} with {every.labels}."))
    return answers


def _against(rows: pd.DataFrame) -> str:
    usable = rows[rows.status == "ok"]
    if usable.empty:
        return no_figure(rows)
    row = usable.loc[usable.lead_low.idxmin()]
    verdict = "Not shown" if row.p_holm >= SIGNIFICANCE else "Yes" if row.lead > 0 else "No"
    return (
        f"{verdict}: {row.method} reaches AUC {row.auc:.2f} on {row.n} rows, and the lead of the "
        f"8-D PLS probe at {row.position} is {signed(row, 'lead')}."
    )
