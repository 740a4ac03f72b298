"""What a study will ask for."""

from collections import Counter

import pandas as pd

from beliefprobe.engine.audit import Audit
from beliefprobe.study.plan import PlannedStudy


def print_plan(study: PlannedStudy) -> None:
    """Prints the study's jobs, GPUs and disk."""
    plan = study.plan
    jobs = Counter(task.rule for task in plan.tasks.values())
    left = Counter(plan.tasks[marker].rule for marker in Audit.of(plan).due)
    print_table([{"rule": rule, "jobs": n, "to do": left[rule]} for rule, n in jobs.items()])
    sizes = [
        model_run.workload.store_bytes(len(model_run.layers), len(model_run.positions))
        for model_run in study.model_runs
    ]
    print_table(
        [
            {
                "model": model_run.model,
                "dataset": model_run.dataset,
                "rows": model_run.workload.rows,
                "dtype": model_run.workload.dtype,
                "shards": model_run.workload.shards if model_run.prompts else 0,
                "GPUs a shard": model_run.workload.gpus if model_run.prompts else 0,
                "disk GB": round(size / 1e9, 2),
            }
            for model_run, size in zip(study.model_runs, sizes, strict=True)
        ]
    )
    print(f"Activations take at most {sum(sizes) / 1e9:.2f} GB of disk.")
    print(f"On Slurm, the {jobs['probe']} probe jobs go out as {jobs['select']} submissions.")


def print_table(rows: list[dict[str, object]]) -> None:
    """Prints rows in aligned columns."""
    print(pd.DataFrame(rows).to_string(index=False), end="\n\n")
