"""Runs a few rows of each data set, to learn the solve rate, the cut-off rate and the hours."""

import subprocess
from math import ceil
from pathlib import Path

import pandas as pd

from beliefprobe.cli.estimate import print_table
from beliefprobe.cli.workflow import planned, snakemake_command
from beliefprobe.core.atomic import write_json
from beliefprobe.core.blocks import MAX_ROWS
from beliefprobe.core.errors import InputError
from beliefprobe.engine.graph import Plan
from beliefprobe.engine.job import busy_seconds
from beliefprobe.pipeline.planner import ModelRun
from beliefprobe.study.plan import PlannedStudy


def print_pilot(study: PlannedStudy, rows: int, profile: Path | None) -> None:
    """Runs `rows` rows of each data set, and prints what the whole study would take."""
    config = study.planner.study.model_dump(mode="json", exclude_unset=True)
    config["datasets"] = {
        name: dataset | {"limit": min(rows, dataset.get("limit") or rows)}
        for name, dataset in config["datasets"].items()
        if "combine" not in dataset
    }
    folder = study.plan.work / "pilot" / "study"
    kept = {key: value for key, value in config.items() if key in ("models", "datasets", "seed")}
    write_json(folder / "config.json", kept | {"results": str(folder), "experiments": []})
    pilot = planned(folder / "config.json", [], profile)
    made = [artifact for run in pilot.model_runs for artifact in (run.examples, run.store)]
    targets = [pilot.plan.work / marker for artifact in made for marker in artifact.markers]
    where: list[str | Path] = ["--profile", profile] if profile else ["--cores", "all"]
    arguments = [*targets, *where, "--quiet", "all", "--configfile", folder / "config.json"]
    if subprocess.run(snakemake_command(arguments)).returncode:
        raise InputError(f"The pilot failed; its logs are in {folder / 'logs'}.")
    full = {tuple(run.names): run.workload.rows for run in study.model_runs}
    print_table([_forecast(pilot.plan, run, full[tuple(run.names)]) for run in pilot.model_runs])
    print("Hours are of model work, summed over shards. The lower value holds if a larger batch")
    print("takes no longer, as on a GPU, and the higher if time follows rows, as on a CPU.")


def _forecast(plan: Plan, model_run: ModelRun, full_rows: int) -> dict[str, object]:
    counts = pd.read_parquet(model_run.examples / "datasets.parquet").iloc[0]
    place = f"/jobs/{model_run.model}/{model_run.dataset}/"
    seconds = dict.fromkeys(["generate", "extract"], 0.0)
    for marker, task in plan.tasks.items():
        if task.rule in seconds and place in marker:
            seconds[task.rule] += busy_seconds(plan.work, task.stage, task.part)
    by_rows = full_rows / counts.rows
    by_batches = ceil(full_rows / MAX_ROWS) / ceil(counts.rows / MAX_ROWS)
    low, high = (
        (seconds["generate"] * factor + seconds["extract"] * by_rows) / 3600
        for factor in sorted([by_batches, by_rows])
    )
    return {
        "model": model_run.model,
        "dataset": model_run.dataset,
        "pilot rows": counts.rows,
        "solve rate": "" if model_run.settings.scored else f"{counts.correct / counts.rows:.0%}",
        "cut-off rate": f"{counts.cut_off / counts.rows:.0%}",
        "hours": f"{low:.2g} to {high:.2g}",
    }
