"""Paired tests of each probe against the text baselines and the logistic probe."""

import pandas as pd

from beliefprobe.report.csv import write_csv
from beliefprobe.stages.job import Job
from beliefprobe.stages.subsets import designs, read_examples
from beliefprobe.stats.multiple import holm

RIVALS = ["length", "bag_of_words", "logistic"]
COLUMNS = ["subset", "method", "against", "value", "low", "high", "p_value"]


def run(job: Job) -> None:
    examples = read_examples(job.inputs["examples"], "id")
    scores = dict(pd.read_parquet(job.inputs["controls"] / "scores.parquet").items())
    for probe, folder in job.inputs["probes"].items():
        by_subset = pd.read_parquet(folder / "scores.parquet")
        scores |= {f"{subset}/{probe}": column for subset, column in by_subset.items()}
    rows = []
    for subset, design in designs(examples, job.settings["primary"]).items():
        aucs = {
            name.partition("/")[2]: design.auc(column.to_numpy())
            for name, column in scores.items()
            if name.startswith(f"{subset}/")
        }
        rows += [
            [subset, probe, rival, *vars(aucs[probe].minus(aucs[rival])).values()]
            for probe in job.inputs["probes"]
            for rival in RIVALS
            if probe != rival and {probe, rival} <= aucs.keys()
        ]
    table = pd.DataFrame(rows, columns=COLUMNS).rename(columns={"value": "auc_difference"})
    job.save("comparisons", table.assign(p_holm=table.groupby("subset").p_value.transform(holm)))
    on_all = {name[4:]: column for name, column in scores.items() if name.startswith("all/")}
    write_csv(job.folder / "scores.csv", examples[["id", "label", "fold"]].assign(**on_all))
