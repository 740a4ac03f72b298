"""What erasure did, for one model on one data set."""

from collections.abc import Sequence

from beliefprobe.report.claims.base import Tables
from beliefprobe.report.sections.steering import outcome

SHOWN = {"Erasure": "erasure", "Erasure while answering": "erasure_generation"}
VERDICTS = {"supported": "Yes", "contradicted": "No", "inconclusive": "Inconclusive"}


def findings(tables: Tables, probes: Sequence[str]) -> list[tuple[str, str]]:
    table, question = tables["erasure"], "Does one direction hold all that a linear probe reads?"
    if (status := table.status.iloc[0]) != "ok":
        return [(question, f"There is no figure: {status}.")]
    rows = table.query("splits == 'three_splits' and probe == 'logistic'").set_index("eraser")
    erased = rows.loc["pls"]
    answer = (
        f"{VERDICTS[erased.verdict]}: erasing the top PLS direction takes the AUC from "
        f"{rows.auc['none']:.2f} to {erased.auc:.2f} ({erased.auc_low:.2f} to "
        f"{erased.auc_high:.2f}). Data with one planted direction keeps {erased.planted_auc:.2f}."
    )
    answers, answering = [(question, answer)], tables["erasure_generation"]
    if len(answering) and answering.status.iloc[0] == "ok":
        arms = answering[answering.protocol == "erase"]
        answers.append(("Does erasing it change the model's answers?", outcome(arms)))
    return answers
