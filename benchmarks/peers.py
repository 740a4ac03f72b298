"""Each probe as a scikit-learn user would search it."""

import os
from typing import Any

import numpy as np
import torch
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from torch import nn
from xgboost import XGBClassifier

from beliefprobe.probes.base import Setting
from beliefprobe.probes.cv_split import CVSplit
from beliefprobe.probes.mlp import BATCH_ROWS, validation_rows

CORES = os.cpu_count() or 1
PARAMETERS = {
    "pls": {"k": "pls__n_components"},
    "xgboost": {
        "depth": "probe__max_depth",
        "rate": "probe__learning_rate",
        "trees": "probe__n_estimators",
        "bins": "probe__max_bin",
    },
}


class PlsScores(PLSRegression):
    def fit_transform(self, X: Any, y: Any = None) -> Any:
        return self.fit(X, y).transform(X)


class TorchMlp(ClassifierMixin, BaseEstimator):
    def __init__(self, units: int = 1, rate: float = 1, epochs: int = 1, patience: int = 1) -> None:
        self.units, self.rate, self.epochs, self.patience = units, rate, epochs, patience

    def fit(self, X: np.ndarray, y: np.ndarray) -> "TorchMlp":
        self.classes_, held = np.unique(y), validation_rows(np.arange(len(y)), seed=0)
        x, labels = torch.tensor(X[~held]), torch.tensor(y[~held, None]).float()
        checks = torch.tensor(X[held]), torch.tensor(y[held, None]).float()
        torch.manual_seed(0)
        self.net_ = nn.Sequential(
            nn.Linear(X.shape[1], self.units), nn.ReLU(), nn.Linear(self.units, 1)
        )
        optimiser, loss = (
            torch.optim.Adam(self.net_.parameters(), self.rate),
            nn.BCEWithLogitsLoss(),
        )
        losses: list[float] = []
        while (
            len(losses) < self.epochs and len(losses) - np.argmin([*losses, 9e9]) <= self.patience
        ):
            for batch in torch.randperm(len(x)).split(BATCH_ROWS):
                optimiser.zero_grad()
                loss(self.net_(x[batch]), labels[batch]).backward()
                optimiser.step()
            with torch.no_grad():
                losses.append(loss(self.net_(checks[0]), checks[1]).item())
            if losses[-1] == min(losses):
                best = {name: each.clone() for name, each in self.net_.state_dict().items()}
        self.net_.load_state_dict(best)
        return self

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        return self.net_(torch.tensor(X)).detach().numpy()[:, 0]


def grid_search(name: str, settings: list[Setting], features: np.ndarray, design: CVSplit) -> Any:
    """Each setting's mean AUC over the folds, with a process for each core."""
    scale, logistic = ("scale", StandardScaler()), ("probe", LogisticRegression(max_iter=1000))
    steps = {
        "logistic": [scale, logistic],
        "pls": [scale, ("pls", PlsScores(scale=False)), logistic],
        "svc": [scale, ("probe", SVC())],
        "xgboost": [("probe", XGBClassifier(n_jobs=1))],
        "mlp": [scale, ("probe", TorchMlp())],
    }[name]
    renamed = PARAMETERS.get(name, {})
    grid = [{renamed.get(k, f"probe__{k}"): [v] for k, v in each.items()} for each in settings]
    folds = PredefinedSplit(design.folds)
    search = GridSearchCV(
        Pipeline(steps), grid, scoring="roc_auc", cv=folds, refit=False, n_jobs=CORES
    )
    return search.fit(features, design.correct).cv_results_["mean_test_score"]
