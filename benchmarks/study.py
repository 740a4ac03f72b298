"""A study of random texts on a random model, to time the workflow itself."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from beliefprobe.cli.workflow import snakemake_command
from benchmarks.inputs import WORDS
from benchmarks.models import random_model

EXAMPLES, STORE = "results/model/data/examples.parquet", "results/model/data/activations.zarr"


def write_study(folder: Path, rows: int, width: int, layers: int, **settings: object) -> None:
    """The model's blocks are narrow inside, so that its states are wide and still cheap."""
    rng, labels = np.random.default_rng(0), np.arange(rows) % 2
    leaning = np.linspace(1, 2, len(WORDS))
    texts = [
        " ".join([str(row), *rng.choice(WORDS, rng.integers(5, 20), p=odds / odds.sum())])
        for row, odds in enumerate(leaning[:: 2 * label - 1] for label in labels)
    ]
    pd.DataFrame({"text": texts, "label": labels}).to_csv(folder / "data.csv", index=False)
    narrow = {"head_dim": 32, "num_key_value_heads": 2, "vocab_size": 49_152}
    model = random_model(layers, width, 64, 2, **narrow)
    columns = {"prompt": "text", "correct": "label"}
    data = {"path": "data.csv", "columns": columns, "template": "{prompt}", "curate": False}
    config = {"models": {"model": {"source": str(model)}}, "datasets": {"data": data}}
    (folder / "config").mkdir(exist_ok=True)
    (folder / "config/config.yaml").write_text(yaml.safe_dump(config | settings))


def run(folder: Path, *arguments: str) -> None:
    command = snakemake_command([*arguments, "--cores", "all"])
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr[-3000:])


def forget(folder: Path, *stages: str) -> None:
    for stage in stages:
        shutil.rmtree(folder / "results/.work" / stage, ignore_errors=True)
