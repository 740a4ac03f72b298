"""Planted states as the folders that a job reads, and the verdicts on what it saves."""

import importlib
from itertools import count

import numpy as np
import pandas as pd

from beliefprobe.core.blocks import block_count
from beliefprobe.core.store import DRAFT, NAME, StoreWriter, seal
from beliefprobe.data.folds import assign_folds, link_groups
from beliefprobe.engine.job import Job
from beliefprobe.engine.spec import Artifact
from beliefprobe.pipeline.probed_data import ProbedData
from beliefprobe.pipeline.specs import ProbedInputs

ROWS, WIDTH = 400, 12
SCOPE = {"max_rows": 10_000, "seed": 0}
LABELS = np.arange(ROWS) % 2 == 0


def states(shift=2.0, axis=0, seed=0, labels=LABELS, width=WIDTH):
    planted = np.random.default_rng(seed).normal(size=(len(labels), width))
    planted[:, axis] += shift * labels
    return planted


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
        planted = Artifact(name, work=self.folder)
        return ProbedInputs(examples=planted, store=planted, selection=planted)

    def probed(self, *layers, **options):
        folder = self.plant(*layers, **options).examples.folder
        return ProbedData.load(folder, folder, folder, "response_end").sample(**SCOPE)

    def run(self, spec):
        """Runs the spec's job, and returns the tables that it must save."""
        job = Job(self.folder, f"job{next(self.numbers)}")
        importlib.import_module(spec.module()).run(job, spec)
        names = [table.name for table in spec.tables()]
        return {name: pd.read_parquet(job.folder / f"{name}.parquet") for name in names}


def evidence(claim_id, tables, **owner):
    """Judges a claim on the rows whose columns have the values in `owner`."""
    claims = {
        claim.id: claim
        for name in ("baselines", "transfer")
        for claim in importlib.import_module(f"beliefprobe.experiments.{name}.claims").CLAIMS
    }
    for column, value in owner.items():
        tables = {
            name: table[table[column] == value] if len(table) else table
            for name, table in tables.items()
        }
    return claims[claim_id].judge(tables, ["probe"])


def verdict(claim, tables, **owner):
    found = evidence(claim, tables, **owner)
    return found and found.verdict
