"""Gradient-boosted trees. One quantised matrix serves the grid, one fit every smaller count."""

import json
from collections.abc import Sequence
from functools import cache

import numpy as np
import xgboost

from beliefprobe.core.errors import InputError
from beliefprobe.core.gpus import usable_gpus
from beliefprobe.probes.base import Scores, Setting, Training, paths_along


def score(training: Training, test: np.ndarray, settings: Sequence[Setting]) -> Scores:
    """Boosts trees for each setting, and returns their margins on the test rows."""

    @cache
    def quantised(bins: int) -> xgboost.QuantileDMatrix:
        return xgboost.QuantileDMatrix(
            training.features, training.labels, max_bin=bins, nthread=training.threads
        )

    on_gpu = training.gpu and usable_gpus() > 0
    if on_gpu and not xgboost.build_info()["USE_CUDA"]:
        raise InputError(
            "This job was given a GPU, and the installed xgboost is built without CUDA. Install "
            "`xgboost-cu13`, or remove `gpu: true` from the probe."
        )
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
        if on_gpu:
            _check_trained_on_gpu(booster)
        booster.set_param({"device": "cpu"})
        for index in path:
            trees = (0, settings[index]["trees"])
            scores[index] = booster.inplace_predict(
                test, iteration_range=trees, predict_type="margin"
            )
    return scores


def _check_trained_on_gpu(booster: xgboost.Booster) -> None:
    """XGBoost turns to the CPU, with only a warning, when it cannot use the driver."""
    if json.loads(booster.save_config())["learner"]["generic_param"]["device"] == "cpu":
        raise InputError(
            "This job was given a GPU, and xgboost cannot use it. Install a build of xgboost for "
            "the CUDA version that `nvidia-smi` shows, or remove `gpu: true` from the probe."
        )
