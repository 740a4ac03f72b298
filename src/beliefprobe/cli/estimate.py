"""What a study will ask for."""

from collections import Counter

import pandas as pd

from beliefprobe.engine.audit import Audit
from beliefprobe.study.plan import PlannedStudy


def print_plan(study: PlannedStudy) -> None:
    plan = study.plan
    jobs = Counter(task.rule for task in plan.tasks.values())
    left = Counter(plan.tasks[marker].rule for marker in Audit.of(plan).due)
    print_table([{"rule": rule, "jobs": n, "to do": left[rule]} for rule, n in jobs.items()])
    sizes = [
        each.workload.store_bytes(len(each.layers), len(each.positions)) for each in study.readings
    ]
    print_table(
        [
            {
                "model": reading.model,
                "dataset": reading.dataset,
                "rows": reading.workload.rows,
                "dtype": reading.workload.dtype,
                "shards": reading.workload.shards if reading.prompts else 0,
                "GPUs a shard": reading.workload.gpus if reading.prompts else 0,
                "disk GB": round(size / 1e9, 2),
            }
            for reading, size in zip(study.readings, sizes, strict=True)
        ]
    )
    print(f"Activations take at most {sum(sizes) / 1e9:.2f} GB of disk.")
    print(f"On Slurm, the {jobs['probe']} probe jobs go out as {jobs['select']} submissions.")


def print_table(rows: list[dict[str, object]]) -> None:
    print(pd.DataFrame(rows).to_string(index=False), end="\n\n")
