import numpy as np
import pandas as pd
import pytest
import scored_data
from planted_sets import Work

from beliefprobe.core.store import DRAFT, NAME, StoreWriter, seal
from beliefprobe.engine.job import Job
from beliefprobe.engine.spec import Artifact


@pytest.fixture
def stored(tmp_path):
    """A function that saves scored examples and their states by layer, and returns both inputs."""

    def save(examples, states):
        Job(tmp_path, "examples").save("examples", examples)
        layers, rows, width = states.shape
        writer = StoreWriter(tmp_path / DRAFT, ["text_mean"], range(layers), rows, width)
        for block, start in enumerate(range(0, rows, writer.block_rows)):
            writer.write(block, states[None, :, start : start + writer.block_rows])
        (tmp_path / "store" / NAME / "zarr.json").unlink(missing_ok=True)
        seal(tmp_path / DRAFT, tmp_path / "store" / NAME)
        return {name: Artifact(name, work=tmp_path) for name in ("examples", "store")}

    return save


@pytest.fixture
def linear():
    """Examples from five sources, and states in which layer 1 holds the score."""
    rng, rows = np.random.default_rng(0), 200
    states, folds = rng.normal(size=(3, rows, 12)).astype(np.float32), np.arange(rows) % 5
    names = np.array([*scored_data.SOURCES, "paper", "speech"])[folds]
    examples = pd.DataFrame(
        {
            "id": np.arange(rows).astype(str),
            "prompt": [f"t{n}" for n in rng.permutation(rows)],
            "response": pd.Series([None] * rows, dtype="str"),
            "score": states[1, :, :3].sum(1) + rng.normal(0, 0.5, rows),
            "given_group": names,
            "group": names,
            "source": names,
            "fold": folds,
            "question_length": rng.integers(5, 50, rows),
            "response_length": 0,
        }
    )
    unframed = {"model_input": examples.prompt, "prompt_length": examples.question_length}
    return examples.assign(context="[]", **unframed), states


@pytest.fixture
def work(tmp_path):
    return Work(tmp_path)
