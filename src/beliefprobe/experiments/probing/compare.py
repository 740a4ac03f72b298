"""Paired tests of each probe against the controls and the logistic probe; figures by source."""

from itertools import product

import pandas as pd

from beliefprobe.core.controls import CONTROLS
from beliefprobe.core.csv import write_csv
from beliefprobe.engine.job import Job
from beliefprobe.pipeline.subsets import by_source, designs, read_examples
from beliefprobe.stats.multiple import holm

RIVALS = [*CONTROLS, "logistic"]
COLUMNS = ["subset", "method", "against", "value", "low", "high", "p_value"]


def run(job: Job) -> None:
    examples = read_examples(job.inputs["examples"], "id", "source")
    scores = dict(pd.read_parquet(job.inputs["controls"] / "scores.parquet").items())
    for probe, folder in job.inputs["probes"].items():
        by_subset = pd.read_parquet(folder / "scores.parquet")
        scores |= {f"{subset}/{probe}": column for subset, column in by_subset.items()}
    rows, within_sources = [], []
    for subset, split in designs(examples, job.settings["primary"]).items():
        methods = {
            name.partition("/")[2]: column.to_numpy()
            for name, column in scores.items()
            if name.startswith(f"{subset}/")
        }
        aucs = {method: split.auc(column) for method, column in methods.items()}
        within_sources += [
            by_source(examples, split, column).assign(subset=subset, method=method)
            for method, column in methods.items()
        ]
        for probe, rival in product(job.inputs["probes"], RIVALS):
            if probe != rival and {probe, rival} <= aucs.keys():
                difference = aucs[probe].minus(aucs[rival])
                p_value = aucs[probe].p_value_against(aucs[rival])
                rows.append([subset, probe, rival, *difference, p_value])
    table = pd.DataFrame(rows, columns=COLUMNS).rename(columns={"value": "auc_difference"})
    job.save("comparisons", table.assign(p_holm=table.groupby("subset").p_value.transform(holm)))
    if within_sources:
        job.save("by_source", pd.concat(within_sources))
    on_all = {name[4:]: column for name, column in scores.items() if name.startswith("all/")}
    write_csv(job.folder / "scores.csv", examples[["id", "label", "fold"]].assign(**on_all))
