"""The change in RMSE that each removal makes, and the user's names on every table of clusters."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from beliefprobe.engine.job import Job
from beliefprobe.experiments.components import tables
from beliefprobe.experiments.components.specs import RemovalEffectsSpec
from beliefprobe.stats.intervals import columns, jackknife, prediction_interval

CLUSTER_COLUMNS = ("cluster", "other", "removed")


def run(job: Job, spec: RemovalEffectsSpec) -> None:
    """Saves the removals' effects and the tables of clusters, with the clusters' names."""
    for table in tables.OF_THE_CLUSTERS:
        numbered = pd.read_parquet(spec.components / f"{table.name}.parquet")
        job.save_table(table, _with_names(numbered, spec.names))
    arms = [pd.read_parquet(file) for file in sorted(spec.removal.folder.glob("arm*.parquet"))]
    effects = rmse_changes(pd.concat(arms)) if arms else pd.DataFrame()
    job.save_table(tables.REMOVAL, _with_names(effects, spec.names))


def rmse_changes(errors: pd.DataFrame) -> pd.DataFrame:
    """Estimates the change in RMSE that each cluster's removal makes, on each kind of text.

    Arm 0 removes nothing, the next remove each cluster's vector, and the rest are random.
    """
    clusters, rows = errors.cluster.max(), []
    for (kind, cluster), texts in errors.groupby(["kind", "cluster"], sort=False):
        squares = texts.pivot(index="place", columns="arm", values="error").to_numpy() ** 2
        if (n := len(squares)) < 2:
            continue
        rmse = np.sqrt(squares.mean(0))
        leave_one_out_rmse = np.sqrt(((squares.sum(0) - squares) / (n - 1)).clip(0))
        random = prediction_interval(rmse[clusters + 1 :] - rmse[0])
        # No removal can take the RMSE below zero.
        random = random._replace(low=max(random.low, -rmse[0]))
        for arm in range(1, clusters + 1):
            replicates = leave_one_out_rmse[:, arm] - leave_one_out_rmse[:, 0]
            rows.append(
                {"removed": arm, "kind": kind, "cluster": cluster, "n": n, "rmse_before": rmse[0]}
                | columns("delta", jackknife(rmse[arm] - rmse[0], replicates))
                | {"sem": np.sqrt((n - 1) * replicates.var())}
                | columns("random", random)
            )
    return pd.DataFrame(rows).sort_values(["removed", "kind", "cluster"])


def _with_names(table: pd.DataFrame, names: Mapping[int, str]) -> pd.DataFrame:
    def name(number: int) -> str:
        return names.get(number, f"cluster {number}") if number else ""

    numbered = [column for column in CLUSTER_COLUMNS if column in table]
    return table.assign(**{f"{column}_name": table[column].map(name) for column in numbered})
