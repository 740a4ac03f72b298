"""One layer's grid search over five folds, with the same folds and grid on both sides."""

import importlib
import os
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, ParameterGrid, PredefinedSplit
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from beliefprobe.config.probe import PROBES
from beliefprobe.probes.design import Design
from beliefprobe.probes.nested import held_out_scores
from benchmarks.case import Case, require

CORES = os.cpu_count() or 1
PAPERS_SHAPE, TALL_SHAPE = (846, 4096), (20_000, 768)


class PlsScores(PLSRegression):
    def fit_transform(self, X: Any, y: Any = None) -> Any:
        return self.fit(X, y).transform(X)


def activations(rows: int, width: int, seed: int = 0) -> tuple[np.ndarray, Design]:
    """A power-law spectrum, as real residual streams have, and a weak linear signal."""
    rng, rank = np.random.default_rng(seed), min(width, 1024)
    labels = np.arange(rows) % 2
    latent = rng.standard_normal((rows, rank), np.float32)
    latent[:, 5:15] += 0.4 * labels[:, None]
    mixing = rng.standard_normal((rank, width)) / np.arange(1, rank + 1)[:, None] ** 0.6
    features = latent @ mixing.astype(np.float32) + 0.1 * rng.standard_normal((rows, width), "f")
    return features, Design(labels.astype(float), np.arange(rows) % 5, np.arange(rows))


def _case(name: str, shape: tuple[int, int], steps: list, grid: dict[str, list]) -> Case:
    """`grid` is keyed by the peer's parameters, which end in ours after the last `__`."""
    features, design = activations(*shape)
    probe = importlib.import_module(PROBES[name].module).score
    ours_key = {"pls__n_components": "k"}
    settings = [
        {ours_key.get(key, key.rpartition("__")[2]): value for key, value in each.items()}
        for each in ParameterGrid(grid)
    ]

    def ours() -> np.ndarray:
        with threadpool_limits(1):
            folds = [[fold] for fold in range(5)]
            fits = held_out_scores(probe, settings, features, design, folds, workers=CORES)
        return np.array([design.auc(scores).value for scores in np.nansum(fits, 0)])

    def peer(jobs: int) -> np.ndarray:
        pipeline, folds = (
            Pipeline([("scale", StandardScaler()), *steps]),
            PredefinedSplit(design.folds),
        )
        search = GridSearchCV(pipeline, grid, scoring="roc_auc", cv=folds, refit=False, n_jobs=jobs)
        return search.fit(features, design.correct).cv_results_["mean_test_score"]

    peers = {f"GridSearchCV, n_jobs={jobs}": partial(peer, jobs) for jobs in sorted({1, CORES})}
    return Case(f"{shape[0]} x {shape[1]}, {len(settings)} settings", ours, peers, _agreement)


def _agreement(ours: np.ndarray, peer: np.ndarray) -> str:
    # scikit-learn's default tolerance stops short of the optimum under a weak penalty.
    gap = np.abs(ours - peer).max()
    return require(gap < 0.03, f"AUCs within {gap:.4f}")


def logistic() -> Iterator[Case]:
    grid = {"probe__C": PROBES["logistic"].grid["C"]}
    for shape in (PAPERS_SHAPE, TALL_SHAPE):
        yield _case("logistic", shape, [("probe", LogisticRegression(max_iter=1000))], grid)


def svc() -> Iterator[Case]:
    grid = {f"probe__{key}": values for key, values in PROBES["svc"].grid.items()}
    yield _case("svc", PAPERS_SHAPE, [("probe", SVC())], grid)
    yield _case("svc", PAPERS_SHAPE, [("probe", SVC())], grid | {"probe__gamma": ["scale"]})


def pls() -> Iterator[Case]:
    steps = [("pls", PlsScores(scale=False)), ("probe", LogisticRegression(max_iter=1000))]
    grid = {"pls__n_components": [1, 2, 3, 4, 5, 8, 16, 32], "probe__C": [0.1]}
    yield _case("pls", PAPERS_SHAPE, steps, grid)


CASES = {"probe_logistic": logistic, "probe_svc": svc, "probe_pls": pls}
