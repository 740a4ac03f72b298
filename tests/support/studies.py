"""A small study in a folder of its own, and the ways to run and read it."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tiny
import yaml
from transformers import GenerationConfig

from beliefprobe.core import plugins
from beliefprobe.pipeline import facts
from beliefprobe.study import start

REPOSITORY = Path(__file__).parents[2]
STOP_TOKENS = list(range(2, 18))
GRADER = "def grade(response, reference):\n    return len(response) % 2 == 0\n"
PROBE = """from sklearn.linear_model import RidgeClassifier


class Mine(RidgeClassifier):
    pass
"""
CONFIG = {
    "models": {"tiny": {"source": "model", "dtype": "float32"}},
    "datasets": {
        "claims": {
            "path": "claims.csv",
            "columns": {"prompt": "question", "response": "answer", "correct": "is_true"},
        },
        "sums": {
            "synthetic": "sums",
            "limit": 90,
            "grader": "grader.py:grade",
            "max_new_tokens": 12,
        },
    },
    "layers": [0, 2],
    "probes": {"logistic": {"C": [0.1, 1]}},
    "experiments": [],
}


def require_tool(present, reason):
    if not present:
        (pytest.fail if os.getenv("BELIEFPROBE_REQUIRE_SYSTEM_TOOLS") else pytest.skip)(reason)


def claims(count=120):
    """Correct answers mostly end in y. The last rows have no label."""
    rng = np.random.default_rng(0)
    labels = np.arange(count) % 2
    endings = np.where(labels == (rng.random(count) < 0.9), "y", "n")
    return pd.DataFrame(
        {
            "question": [f"Is {n // 2} <b>{'very ' * (n // 2 % 3)}odd</b>?" for n in range(count)],
            "answer": [f"<script>x()</script> {rng.integers(999)} {ending}" for ending in endings],
            "is_true": pd.array([*labels[:-6], *[None] * 6], "Int8"),
        }
    )


@contextmanager
def preflight_in_this_process():
    def run_preflight(work, steps):
        for function, arguments in steps:
            plugins.load(function)(Path(work), **arguments)

    with pytest.MonkeyPatch.context() as patch:
        for module in (facts, start):
            patch.setattr(module, "run_preflight", run_preflight)
        yield


def write_model(folder):
    tiny.save("llama", folder)
    GenerationConfig(eos_token_id=STOP_TOKENS, pad_token_id=tiny.PAD).save_pretrained(folder)


class Study:
    def __init__(self, folder):
        self.folder, self.results = folder, folder / "results"

    @classmethod
    def create(cls, folder, **changes):
        folder.mkdir(exist_ok=True)
        write_model(folder / "model")
        claims().to_csv(folder / "claims.csv", index=False)
        (folder / "grader.py").write_text(GRADER)
        (folder / "mine.py").write_text(PROBE)
        cls(folder).configure(**changes)
        return cls(folder)

    def configure(self, **changes):
        (self.folder / "config").mkdir(exist_ok=True)
        config = yaml.safe_dump(CONFIG | changes, sort_keys=False)
        (self.folder / "config" / "config.yaml").write_text(config)

    def copy(self, folder):
        shutil.copytree(self.folder, folder)
        return Study(folder)

    def call(self, *command, faults=None, environment=None, succeeds=True):
        """Returns all that it printed."""
        environment = os.environ | (environment or {})
        if faults:
            plan = self.folder / f"faults{len(list(self.folder.glob('faults*')))}.json"
            plan.write_text(json.dumps(faults))
            paths = [str(REPOSITORY / "tests/support/faults"), os.getenv("PYTHONPATH", "")]
            environment |= {"FAULTS": str(plan), "PYTHONPATH": os.pathsep.join(filter(None, paths))}
        done = subprocess.run(
            list(map(str, command)),
            cwd=self.folder,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
            timeout=900,
        )
        assert (done.returncode == 0) == succeeds, done.stdout[-6000:]
        return done.stdout

    def run(self, *arguments, before=(), **options):
        cores = [] if "--profile" in arguments else ["--cores", "2"]
        snakemake = [sys.executable, "-m", "snakemake", "--snakefile", REPOSITORY / "Snakefile"]
        return self.call(*before, *snakemake, *cores, *arguments, **options)

    def command(self, *arguments, before=(), **options):
        return self.call(
            *before, Path(sys.executable).with_name("beliefprobe"), *arguments, **options
        )

    def table(self, name):
        return pd.read_csv(self.results / "tables" / f"{name}.csv")

    def tables(self):
        return {path.name: path.read_text() for path in (self.results / "tables").glob("*.csv")}

    def logs(self, rule):
        return "".join(path.read_text() for path in (self.results / "logs" / rule).rglob("*.log"))


def job_counts(output):
    stats = output.partition("Job stats:")[2].partition("total")[0]
    return {rule: int(count) for rule, count in re.findall(r"^(\w+) +(\d+)$", stats, re.M)}
