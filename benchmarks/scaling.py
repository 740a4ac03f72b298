"""Each stage's time and peak memory at two sizes: `python -m benchmarks.scaling [ROWS ...]`.

Every job runs alone, on one thread, in a process of its own, so that the peak is its own.
"""

import contextlib
import os
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from beliefprobe.cli.workflow import planned
from beliefprobe.engine.job import run_job
from beliefprobe.engine.launch import forked
from beliefprobe.study.start import prepare

WIDTH, LAYERS = 768, 4


def _measured(work: Path, stage: str, part: str, note: Path) -> int:
    sys.stderr = Path(os.devnull).open("w")  # noqa: SIM115
    start = time.perf_counter()
    status = run_job(work, stage, part, 1, stage, work / "log")
    lines = Path("/proc/self/status").read_text().splitlines()
    peak = next(int(line.split()[1]) for line in lines if line.startswith("VmHWM")) / 1e3
    note.write_text(f"{time.perf_counter() - start} {peak}")
    return status


def measure(rows: int) -> pd.DataFrame:
    from benchmarks.study import write_study

    found = []
    with TemporaryDirectory() as folder, contextlib.chdir(folder):
        write_study(Path(), rows, WIDTH, LAYERS)
        study = planned(Path("config/config.yaml"), [])
        prepare(study)
        for task in study.plan.tasks.values():
            if forked(_measured, study.plan.work, task.stage, task.part, Path("note"), threads=1):
                raise RuntimeError((study.plan.work / "log").read_text())
            found.append([task.rule, *map(float, Path("note").read_text().split())])
    table = pd.DataFrame(found, columns=["rule", "seconds", "peak_mb"])
    return table.groupby("rule", sort=False).agg({"seconds": "sum", "peak_mb": "max"})


if __name__ == "__main__":
    sizes = list(map(int, sys.argv[1:])) or [2000, 20_000]
    print(pd.concat({rows: measure(rows) for rows in sizes}, axis=1).round(1).to_string())
