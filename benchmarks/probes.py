"""One layer's grid search over five folds, with the same folds and grid on both sides."""

import importlib
from collections.abc import Iterator
from functools import partial

import numpy as np
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from beliefprobe.config.probe import PROBES, Grid
from beliefprobe.probes.base import settings_of
from beliefprobe.probes.cv_split import CVSplit
from beliefprobe.probes.nested import held_out_scores
from benchmarks.case import Case, require
from benchmarks.peers import CORES, grid_search

PAPERS_SHAPE, TALL_SHAPE = (846, 4096), (20_000, 768)
PLS_SIZES = {"k": [1, 2, 3, 4, 5, 8, 16, 32]}
# For each probe, the shapes and what is cut from its grid so that the peer ends within minutes.
SIZES: dict[str, dict[tuple[int, int], Grid]] = {
    "logistic": {PAPERS_SHAPE: {}, TALL_SHAPE: {}},
    "svc": {PAPERS_SHAPE: {}, (5000, 768): {"gamma": ["scale"], "C": [0.1, 1.0]}},
    "pls": {PAPERS_SHAPE: PLS_SIZES, TALL_SHAPE: PLS_SIZES},
    "xgboost": {
        PAPERS_SHAPE: {"depth": [3, 5], "rate": [0.1]},
        TALL_SHAPE: {"depth": [3], "rate": [0.1]},
    },
    "mlp": {PAPERS_SHAPE: {}, TALL_SHAPE: {"units": [128], "rate": [1e-3]}},
}


def activations(rows: int, width: int, seed: int = 0) -> tuple[np.ndarray, CVSplit]:
    """A power-law spectrum, as real residual streams have, and a weak linear signal."""
    rng, rank = np.random.default_rng(seed), min(width, 1024)
    labels = np.arange(rows) % 2
    latent = rng.standard_normal((rows, rank), np.float32)
    latent[:, 5:15] += 0.4 * labels[:, None]
    mixing = rng.standard_normal((rank, width)) / np.arange(1, rank + 1)[:, None] ** 0.6
    features = latent @ mixing.astype(np.float32) + 0.1 * rng.standard_normal((rows, width), "f")
    return features, CVSplit(labels.astype(float), np.arange(rows) % 5, np.arange(rows))


def _cases(name: str) -> Iterator[Case]:
    # Worker processes start outside either side's time.
    grid_search(name, settings_of(PROBES[name].grid)[:1], *activations(100, 8))
    for shape, cut in SIZES[name].items():
        settings = settings_of(PROBES[name].grid | cut)
        problem = name, settings, *activations(*shape)
        size = f"{shape[0]} x {shape[1]}, {len(settings)} settings"
        peers = {"GridSearchCV": partial(grid_search, *problem)}
        yield Case(size, partial(_ours, *problem), peers, same_aucs)


def _ours(name: str, settings: list[dict], features: np.ndarray, split: CVSplit) -> np.ndarray:
    probe, folds = importlib.import_module(PROBES[name].module).score, [[n] for n in range(5)]
    fit = partial(held_out_scores, probe, settings, features, split)
    # In threads or in processes, as the workflow runs this probe's jobs.
    with threadpool_limits(1):
        backend = "loky" if PROBES[name].own_process else "threading"
        fits = [each for [each] in Parallel(CORES, backend)(delayed(fit)([f]) for f in folds)]
    return np.array([split.auc(scores).value for scores in np.nansum(fits, 0)])


def same_aucs(ours: np.ndarray, peer: np.ndarray) -> str:
    # scikit-learn's default tolerance stops short of the optimum under a weak penalty.
    gap = np.abs(ours - peer).max()
    return require(gap < 0.03, f"AUCs within {gap:.4f}")


CASES = {f"probe_{name}": partial(_cases, name) for name in SIZES}
