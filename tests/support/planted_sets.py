"""Planted states as the folders that a job reads, and the verdicts on what it saves."""

import importlib
from itertools import count

import numpy as np
import pandas as pd

from beliefprobe.core.blocks import block_count
from beliefprobe.core.store import DRAFT, NAME, StoreWriter, seal
from beliefprobe.data.folds import assign_folds, link_groups
from beliefprobe.engine.job import Job
from beliefprobe.pipeline.probed_data import ProbedData

ROWS, WIDTH = 400, 12
SCOPE = {"rows": 10_000, "seed": 0}
LABELS = np.arange(ROWS) % 2 == 0


def states(shift=2.0, axis=0, seed=0, labels=LABELS, width=WIDTH):
    found = np.random.default_rng(seed).normal(size=(len(labels), width))
    found[:, axis] += shift * labels
    return found


def telling(labels=LABELS):
    """Responses whose words give the label away."""
    return np.where(labels, "yes", "no")


class Work:
    def __init__(self, folder):
        self.folder, self.numbers = folder, count()

    def plant(self, *layers, labels=LABELS, choices=True, **columns):
        """Each question has two answers, and the probe chose the last layer."""
        number, rows = next(self.numbers), len(labels)
        name = f"set{number}"
        folder = self.folder / name
        folder.mkdir()
        examples = pd.DataFrame(
            {
                "id": np.arange(rows).astype(str),
                "prompt": [f"{name} {row // 2}" for row in range(rows)],
                "response": np.random.default_rng(number).integers(50, size=rows).astype(str),
                "label": np.asarray(labels, float),
                "given_group": None,
                "context": "[]",
                "cut_off": False,
                "prompt_length": 5,
                "response_length": 3,
            }
            | columns
        )
        examples["model_input"] = examples.get("model_input", examples.prompt)
        examples["group"] = link_groups(examples.prompt.tolist(), examples.given_group.tolist())
        examples["fold"] = assign_folds(examples.group.tolist(), 0)
        examples.to_parquet(folder / "examples.parquet")
        chosen = {"subset": "all", "position": "response_end", "layer": len(layers) - 1}
        table = pd.DataFrame(chosen | {"fold": examples.fold.unique()})
        table[: None if choices else 0].to_parquet(folder / "choices.parquet")
        positions, stacked = ["prompt_end", "response_end"], np.array([layers] * 2, np.float32)
        writer = StoreWriter(folder / DRAFT, positions, range(len(layers)), *stacked.shape[2:])
        for block in range(block_count(rows)):
            writer.write(
                block, stacked[:, :, block * writer.block_rows :][:, :, : writer.block_rows]
            )
        seal(folder / DRAFT, folder / NAME)
        return dict.fromkeys(["examples", "store", "selection"], folder)

    def probed(self, *layers, **options):
        data = ProbedData.load(**self.plant(*layers, **options), position="response_end")
        return data.sample(SCOPE["rows"], SCOPE["seed"])

    def run(self, module, inputs, **settings):
        """The tables that the job saves."""

        def named(each):
            return {k: named(v) for k, v in each.items()} if isinstance(each, dict) else str(each)

        spec = {"inputs": named(inputs), "settings": SCOPE | settings}
        job = Job(self.folder, f"job{next(self.numbers)}", spec)
        importlib.import_module(f"beliefprobe.experiments.{module}").run(job)
        return {file.stem: pd.read_parquet(file) for file in job.folder.glob("*.parquet")}


def evidence(claim, tables, **owner):
    """On the rows whose columns have the values in `owner`."""
    claims = [
        each
        for name in ("baselines", "transfer")
        for each in importlib.import_module(f"beliefprobe.experiments.{name}.claims").CLAIMS
    ]
    for column, value in owner.items():
        tables = {name: table[table[column] == value] for name, table in tables.items()}
    return next(each for each in claims if each.id == claim).judge(tables, ["probe"])


def verdict(claim, tables, **owner):
    found = evidence(claim, tables, **owner)
    return found and found.verdict
