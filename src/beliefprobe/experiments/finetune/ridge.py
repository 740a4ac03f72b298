"""The ridge probe on the frozen model and its baselines, with every choice made in training."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from beliefprobe.core.positions import SCORED
from beliefprobe.core.store import NAME, Store
from beliefprobe.engine.job import Job
from beliefprobe.experiments.finetune.regression import (
    PENALTIES,
    WORD_PENALTIES,
    Predictor,
    inner_errors,
    on_points,
    on_words,
)
from beliefprobe.experiments.finetune.splits import OK, WHOLE, inner_folds, read_examples, splits_of
from beliefprobe.probes.words import UNITS

NO_LAYER = -2
FIT_COLUMNS = ["method", "split", "layer", "penalty", "inner_mse", "predictions"]


def run(job: Job) -> None:
    examples, store = read_examples(job.inputs["examples"]), Store(job.inputs["store"] / NAME)
    scores, layers = examples.score.to_numpy(), job.settings["layers"]
    fits = [
        fit
        for layer in job.progress(layers, len(layers))
        for fit in _fits("ridge", on_points(store.read(SCORED, layer), scores), examples, layer)
    ]
    if fits:
        middle = layers[len(layers) // 2]
        fits += _shuffled(examples, store.read(SCORED, middle), middle, job.settings["seed"])
        fits += _baselines(examples)
    job.save("fits", pd.DataFrame(fits, columns=FIT_COLUMNS))


def chosen(fits: pd.DataFrame) -> pd.DataFrame:
    """For each method and split, the fit that did best among the training folds."""
    return fits.loc[fits.groupby(["method", "split"], sort=False).inner_mse.idxmin()]


def _baselines(examples: pd.DataFrame) -> Iterable[dict[str, Any]]:
    scores = examples.score.to_numpy()
    scored = examples.response.where(examples.response_length > 0, examples.prompt)
    read = examples.model_input + ("\n" + examples.response).fillna("")
    # The scored text also stands by itself, or a long context would drown it.
    for texts in [read] if (read == scored).all() else [read, scored]:
        for unit in UNITS:
            predict = on_words(texts.tolist(), unit, scores)
            yield from _fits("bag_of_words", predict, examples, penalties=WORD_PENALTIES)
    around = examples.prompt_length - examples.question_length
    lengths = examples[["question_length", "response_length"]].assign(around=around).to_numpy(float)
    yield from _fits("length", on_points(np.log1p(lengths), scores), examples)

    def mean(train: np.ndarray, test: np.ndarray) -> np.ndarray:
        return np.full((1, len(test)), scores[train].mean())

    yield from _fits("mean", mean, examples, penalties=np.array([np.nan]))


def _shuffled(
    examples: pd.DataFrame, points: np.ndarray, layer: int, seed: int
) -> Iterator[dict[str, Any]]:
    rng = np.random.default_rng(seed)
    for split in splits_of(examples).values():
        scores = examples.score.to_numpy(copy=True)
        scores[split.train] = rng.permutation(scores[split.train])
        predict = on_points(points, scores)
        yield from _fits("shuffled", predict, examples.assign(score=scores), layer, only=split.name)


def _fits(
    method: str,
    predict: Predictor,
    examples: pd.DataFrame,
    layer: int = NO_LAYER,
    penalties: np.ndarray = PENALTIES,
    only: str | None = None,
) -> Iterator[dict[str, Any]]:
    for split in splits_of(examples).values():
        # Of the split that tests nothing, only the probe's choices are needed.
        wanted = only in (None, split.name) and (split.name != WHOLE or method == "ridge")
        if wanted and split.status == OK:
            folds = inner_folds(examples, split.train)
            errors = inner_errors(predict, folds, examples.score.to_numpy())
            best = int(errors.argmin())
            predictions = predict(split.train, split.test)[best] if len(split.test) else []
            values = (method, split.name, layer, penalties[best], errors[best], list(predictions))
            yield dict(zip(FIT_COLUMNS, values, strict=True))
