"""Adds the experiment of docs/extending.md to a copy of the package, and runs it."""

import re
import shutil
import sys

import numpy as np
import pandas as pd
import pytest
import zarr
from studies import REPOSITORY


@pytest.fixture
def checkout(tmp_path):
    folder, ignored = tmp_path / "checkout", shutil.ignore_patterns("__pycache__")
    for name in ("src", "workflow", "profiles", "envs"):
        shutil.copytree(REPOSITORY / name, folder / name, ignore=ignored)
    shutil.copy(REPOSITORY / "Snakefile", folder)
    experiments = folder / "src/beliefprobe/experiments"
    (experiments / "norms").mkdir()
    (experiments / "norms/__init__.py").touch()
    page = (REPOSITORY / "docs/extending.md").read_text()
    for path, content in re.findall(r"^# (\S+/norms\S+)\n(.*?)^```", page, re.M | re.S):
        (folder / path).write_text(content)
    registry = experiments / "__init__.py"
    registry.write_text(registry.read_text().replace("\n]", '\n    "norms",\n]'))
    return folder


def run(study, checkout, *arguments, **options):
    snakemake = [sys.executable, "-m", "snakemake", "--snakefile", checkout / "Snakefile", "-c2"]
    environment = {"PYTHONPATH": str(checkout / "src")}
    return study.call(*snakemake, *arguments, environment=environment, **options)


@pytest.fixture
def study(finished, tmp_path):
    study = finished.copy(tmp_path / "study")
    study.configure(experiments=["norms"])
    return study


def test_a_folder_a_rule_file_and_a_line_give_a_table_a_claim_and_a_section(study, checkout):
    run(study, checkout)
    labels = pd.read_parquet(study.results / "tiny/claims/examples.parquet").label.astype(float)
    states = zarr.open(study.results / "tiny/claims/activations.zarr")["response_end"][-1]
    norms = np.linalg.norm(states, axis=1)
    gap = norms[labels == 1].mean() - norms[labels == 0].mean()
    assert study.table("norms").set_index("dataset").gap["claims"] == pytest.approx(gap, rel=1e-4)
    claim = study.table("claims").set_index(["claim", "dataset"]).loc["N1.longer", "claims"]
    assert claim.value == pytest.approx(gap, rel=1e-4)
    assert claim.verdict != "not_run"
    page = (study.results / "report.html").read_text()
    assert "states longer?" in page
    assert "The gap between the norms" in page


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("store=STORE", 'store="extract"', "does not say that it reads store from 'store'"),
        ("norms.norms", "norms.plan", "must name its code as"),
    ],
)
def test_a_rule_that_differs_from_the_plan_stops_the_run(old, new, message, study, checkout):
    rules = checkout / "workflow/rules/norms.smk"
    rules.write_text(rules.read_text().replace(old, new))
    assert message in run(study, checkout, "-n", succeeds=False)
