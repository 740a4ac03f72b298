"""Paired tests of each probe against the controls and the logistic probe; AUCs by source."""

from itertools import product

import pandas as pd

from beliefprobe.core.controls import CONTROLS
from beliefprobe.core.csv import write_csv
from beliefprobe.engine.job import Job
from beliefprobe.experiments.probing.specs import CompareSpec
from beliefprobe.experiments.probing.tables import COMPARISONS
from beliefprobe.pipeline.subsets import by_source, cv_splits, read_examples
from beliefprobe.pipeline.tables import BY_SOURCE
from beliefprobe.stats.multiple import holm

BASELINES = [*CONTROLS, "logistic"]
COLUMNS = ["subset", "method", "against", "auc_difference", "low", "high", "p_value"]


def run(job: Job, spec: CompareSpec) -> None:
    examples = read_examples(spec.examples.folder, "id", "source")
    scores = dict(pd.read_parquet(spec.controls / "scores.parquet").items())
    for probe, selection in spec.probes:
        by_subset = pd.read_parquet(selection / "scores.parquet")
        scores |= {f"{subset}/{probe}": column for subset, column in by_subset.items()}
    rows, within_sources = [], []
    for subset, split in cv_splits(examples, spec.primary).items():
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
        for probe, baseline in product(dict(spec.probes), BASELINES):
            if probe != baseline and {probe, baseline} <= aucs.keys():
                difference = aucs[probe].minus(aucs[baseline])
                p_value = aucs[probe].p_value_against(aucs[baseline])
                rows.append([subset, probe, baseline, *difference, p_value])
    table = pd.DataFrame(rows, columns=COLUMNS)
    job.save_table(
        COMPARISONS, table.assign(p_holm=table.groupby("subset").p_value.transform(holm))
    )
    job.save_table(BY_SOURCE, pd.concat(within_sources or [pd.DataFrame()]))
    on_all = {
        name.removeprefix("all/"): column
        for name, column in scores.items()
        if name.startswith("all/")
    }
    write_csv(job.folder / "scores.csv", examples[["id", "label", "fold"]].assign(**on_all))
