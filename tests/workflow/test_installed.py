import re
import shutil
import sys
from pathlib import Path

import pandas as pd
from studies import REPOSITORY, Study, claims, write_model


def test_the_wheel_carries_the_workflow_and_the_rag_starter_runs(tmp_path):
    outside, site = Study(tmp_path), tmp_path / "site"
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-index"]
    outside.call(*install, "--no-build-isolation", "--target", site, REPOSITORY)
    command, environment = site / "bin" / "beliefprobe", {"PYTHONPATH": str(site)}
    assert (site / "snakemake_executor_plugin_beliefprobe_slurm" / "executor.py").exists()
    outside.call(command, "init", "study", "--rag", environment=environment)

    study = Study(tmp_path / "study")
    write_model(study.folder / "model")
    config = study.folder / "config/config.yaml"
    config.write_text(re.sub(r"source: \S+", "source: model", config.read_text()))
    log = claims().assign(passages="Odd numbers are not even.")
    log["review"] = log.pop("is_true").map({1: "Faithful", 0: "hallucinated"})
    log.to_csv(study.folder / "log.csv", index=False)
    output = study.call(command, "run", "-c", "all", environment=environment)

    assert f"Report: {study.results / 'report.html'}" in output
    assert str(Path(site, "beliefprobe", "packaged")) in output
    assert len(pd.read_csv(study.results / "reader/log/to_label.csv")) == 3


def test_a_plan_runs_nothing_and_a_pilot_gives_rates(tmp_path):
    study = Study.create(tmp_path)
    shutil.copytree(REPOSITORY / "profiles/slurm", study.folder / "profiles/slurm")
    assert "4 probe jobs go out as 2 submissions" in study.command(
        "plan", "--profile", "profiles/slurm"
    )
    # Planning reads the data sets, and does no more.
    assert {path.parts[-3] for path in study.results.glob(".work/*/*/finished")} == {"rows"}
    assert re.search(r"sums +12 +\d+% +\d+% +\S+ to", study.command("plan", "--pilot", "12"))
