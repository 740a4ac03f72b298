"""The change in RMSE that each removal makes, and the user's names on every table of clusters."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from beliefprobe.engine.job import Job
from beliefprobe.report.jobs.tables import read_tables
from beliefprobe.stats.intervals import columns, jackknife, prediction_interval

NUMBERED = ("cluster", "other", "removed")


def run(job: Job) -> None:
    tables = read_tables([job.inputs["components"]])
    if arms := read_tables([job.inputs["removal"]]):
        tables["removal"] = effects(pd.concat(arms.values()))
    for name, table in tables.items():
        job.save(name, _named(table, job.settings["names"]))


def effects(errors: pd.DataFrame) -> pd.DataFrame:
    """Arm 0 removes nothing, the next remove each cluster's vector, and the rest are random."""
    clusters, rows = errors.cluster.max(), []
    for (kind, cluster), own in errors.groupby(["kind", "cluster"], sort=False):
        squares = own.pivot(index="place", columns="arm", values="error").to_numpy() ** 2
        if (n := len(squares)) < 2:
            continue
        rmse = np.sqrt(squares.mean(0))
        replicates = np.sqrt(((squares.sum(0) - squares) / (n - 1)).clip(0))
        random = prediction_interval(rmse[clusters + 1 :] - rmse[0])
        # No removal can take the RMSE below zero.
        random = random._replace(low=max(random.low, -rmse[0]))
        for arm in range(1, clusters + 1):
            changes = replicates[:, arm] - replicates[:, 0]
            rows.append(
                {"removed": arm, "kind": kind, "cluster": cluster, "n": n, "rmse_before": rmse[0]}
                | columns("delta", jackknife(rmse[arm] - rmse[0], changes))
                | {"sem": np.sqrt((n - 1) * changes.var())}
                | columns("random", random)
            )
    return pd.DataFrame(rows).sort_values(["removed", "kind", "cluster"])


def _named(table: pd.DataFrame, names: Mapping[str, str]) -> pd.DataFrame:
    def name(number: int) -> str:
        return names.get(str(number), f"cluster {number}") if number else ""

    for column in table.columns.intersection(NUMBERED):
        table.insert(list(table).index(column) + 1, f"{column}_name", table[column].map(name))
    return table
