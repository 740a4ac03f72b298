"""Planted activations, saved as the inputs of steering's and erasure's jobs."""

import numpy as np
import pandas as pd
import planted

from beliefprobe.core.blocks import block_count
from beliefprobe.core.store import NAME, StoreWriter, seal
from beliefprobe.engine.job import Job
from beliefprobe.engine.spec import Artifact
from beliefprobe.pipeline.specs import ProbedInputs

ROWS, WIDTH = 150, 12
FOLDS = np.arange(ROWS) % 5
FEATURES, LABELS = planted.activations(ROWS, WIDTH)
TRIALS = {
    "seed": 0,
    "subset": "all",
    "problems": 40,
    "controls": 2,
    "tokens": "all",
    "grids": {"logistic": [("C", [0.1])], "pls": [("k", [1, 3]), ("C", [0.1])]},
}


def artifact(folder):
    return Artifact(folder.name, work=folder.parent)


def probed(folder, features=FEATURES, labels=LABELS, folds=FOLDS):
    """Saves a data set. Fold 0 chose layer 1; the others chose 0, with the features reversed."""
    writer = StoreWriter(folder / "draft", ["prompt_end"], [0, 1], ROWS, WIDTH)
    states = np.stack([features[:, ::-1], features])[None]
    for block in range(block_count(ROWS)):
        writer.write(block, states[:, :, block * writer.block_rows :][:, :, : writer.block_rows])
    seal(folder / "draft", folder / NAME)
    names = [f"problem {row}" for row in range(ROWS)]
    examples = {"label": labels.astype(int), "fold": folds, "group": names, "prompt": names}
    examples |= {"context": "[]", "given_group": None, "cut_off": False, "response_length": 1}
    pd.DataFrame(examples).to_parquet(folder / "examples.parquet")
    choices = {
        "subset": "all",
        "position": "prompt_end",
        "fold": range(5),
        "layer": [1, 0, 0, 0, 0],
    }
    pd.DataFrame(choices).to_parquet(folder / "choices.parquet")
    stage = artifact(folder)
    return ProbedInputs(examples=stage, store=stage, selection=stage)


def run(module, folder, spec):
    """Runs the module's job into `folder`, and returns that."""
    module.run(Job(folder.parent, folder.name), spec)
    return folder
