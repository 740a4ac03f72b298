"""Logistic and SVC at every layer, through Snakemake, against a loop over GridSearchCV.

Ours is nested, with 15 fits a setting and the controls on top, where the peer makes 5.
"""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from beliefprobe.config.probe import PROBES
from beliefprobe.core.store import Store
from beliefprobe.pipeline.subsets import cv_splits
from beliefprobe.probes.base import settings_of
from benchmarks import study
from benchmarks.case import Case
from benchmarks.peers import grid_search
from benchmarks.probes import PAPERS_SHAPE, same_aucs

NAMES = ("logistic", "svc")


def _case(folder: Path, rows: int, width: int, layers: int) -> Case:
    probes = {name: {"positions": "primary"} for name in NAMES}
    study.write_study(folder, rows, width, layers, probes=probes, experiments=[])
    study.run(folder, study.EXAMPLES, f"{study.STORE}/zarr.json")

    def ours() -> np.ndarray:
        study.forget(folder, "probe", "select", "controls", "compare", "tables", "published")
        study.run(folder, "results/tables/settings.csv")
        return pd.read_csv(folder / "results/tables/settings.csv").auc.to_numpy()

    def peer() -> np.ndarray:
        split = cv_splits(pd.read_parquet(folder / study.EXAMPLES), "prompt_end")["all"]
        store = Store(folder / study.STORE)
        aucs = [
            grid_search(name, settings_of(PROBES[name].grid), store.read("prompt_end", n), split)
            for name in NAMES
            for n in store.layers
        ]
        return np.concatenate(aucs)

    return Case(f"{rows} x {width}, {layers} layers", ours, {"GridSearchCV": peer}, same_aucs)


def sweeps() -> Iterator[Case]:
    for size in ((400, 768, 12), (*PAPERS_SHAPE, 8)):
        with TemporaryDirectory() as folder:
            yield _case(Path(folder), *size)


CASES = {"sweep": sweeps}
