"""Gradient-boosted trees. One quantised matrix serves the grid, one fit every smaller count."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import xgboost

from beliefprobe.probes.base import Scores, Setting, Training, paths_along


def score(training: Training, test: np.ndarray, settings: Sequence[Setting]) -> Scores:
    @cache
    def quantised(bins: int) -> xgboost.QuantileDMatrix:
        return xgboost.QuantileDMatrix(
            training.features, training.labels, max_bin=bins, nthread=training.threads
        )

    on_gpu = training.gpu and xgboost.build_info()["USE_CUDA"]
    scores = np.empty((len(settings), len(test)))
    for path in paths_along("trees", settings):
        largest = settings[path[-1]]
        options = {
            "objective": "binary:logistic",
            "max_depth": largest["depth"],
            "learning_rate": largest["rate"],
            "max_bin": largest["bins"],
            "nthread": training.threads,
            "seed": training.seed,
            "device": "cuda" if on_gpu else "cpu",
        }
        booster = xgboost.train(options, quantised(largest["bins"]), largest["trees"])
        booster.set_param({"device": "cpu"})
        for index in path:
            trees = (0, settings[index]["trees"])
            scores[index] = booster.inplace_predict(
                test, iteration_range=trees, predict_type="margin"
            )
    return scores
