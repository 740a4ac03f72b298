"""The ridge probe on the frozen model and its baselines, with every choice made in training."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from beliefprobe.core.positions import SCORED
from beliefprobe.core.store import NAME, Store
from beliefprobe.engine.job import Job
from beliefprobe.engine.spec import Artifact
from beliefprobe.experiments.finetune.regression import (
    PENALTIES,
    WORD_PENALTIES,
    Predictor,
    inner_errors,
    ridge_on_points,
    ridge_on_words,
)
from beliefprobe.experiments.finetune.specs import ALL_TEXTS, RidgeSpec
from beliefprobe.experiments.finetune.splits import (
    OK,
    Rows,
    Split,
    inner_folds,
    read_scored_examples,
    scored_texts,
    splits_of,
)
from beliefprobe.probes.words import UNITS

NO_LAYER = -2


class Fit(NamedTuple):
    """One method on one split, at the penalty that did best among the training folds."""

    method: str
    split: str
    layer: int
    penalty: float
    inner_mse: float
    predictions: list[float]
    """For the split's held-out texts."""


def run(job: Job, spec: RidgeSpec) -> None:
    """Saves a fit of the probe for each layer and split, and of each baseline for each fold."""
    examples, store = read_scored_examples(spec.examples), Store(spec.store / NAME)
    splits = [split for split in splits_of(examples).values() if split.status == OK]
    fits: list[Fit] = []
    for layer in job.progress(spec.layers, len(spec.layers)):
        predict = ridge_on_points(store.read(SCORED, layer), examples.score.to_numpy())
        fits += _fit("ridge", predict, examples, splits, layer)
    if fits:
        middle = spec.layers[len(spec.layers) // 2]
        fits += _fit_shuffled(examples, store.read(SCORED, middle), middle, spec.seed)
        fits += _fit_baselines(examples, [split for split in splits if split.name != ALL_TEXTS])
    job.save("fits", pd.DataFrame(fits, columns=Fit._fields))


def read_fits(ridge: Artifact) -> pd.DataFrame:
    """Reads what `run` saved: a row for each `Fit`."""
    return pd.read_parquet(ridge / "fits.parquet")


def best_fits(fits: pd.DataFrame) -> pd.DataFrame:
    """Returns, for each method and split, the fit that did best among the training folds."""
    return fits.loc[fits.groupby(["method", "split"], sort=False).inner_mse.idxmin()]


def _fit_baselines(examples: pd.DataFrame, splits: list[Split]) -> Iterator[Fit]:
    scores = examples.score.to_numpy()
    scored_text = scored_texts(examples)
    whole_input = examples.model_input + ("\n" + examples.response).fillna("")
    # The scored text also stands by itself, or a long context would drown it.
    views = [whole_input] if (whole_input == scored_text).all() else [whole_input, scored_text]
    for texts in views:
        for unit in UNITS:
            predict = ridge_on_words(texts.tolist(), unit, scores)
            yield from _fit("bag_of_words", predict, examples, splits, penalties=WORD_PENALTIES)

    context_length = examples.prompt_length - examples.question_length
    lengths = np.column_stack([examples.question_length, examples.response_length, context_length])
    yield from _fit("length", ridge_on_points(np.log1p(lengths), scores), examples, splits)

    def training_mean(train: Rows, test: Rows) -> np.ndarray:
        return np.full((1, len(test)), scores[train].mean())

    yield from _fit("mean", training_mean, examples, splits, penalties=np.array([np.nan]))


def _fit_shuffled(
    examples: pd.DataFrame, states: np.ndarray, layer: int, seed: int
) -> Iterator[Fit]:
    rng = np.random.default_rng(seed)
    for split in splits_of(examples).values():
        scores = examples.score.to_numpy(copy=True)
        scores[split.train] = rng.permutation(scores[split.train])
        if split.status == OK and split.name != ALL_TEXTS:
            predict = ridge_on_points(states, scores)
            yield from _fit("shuffled", predict, examples.assign(score=scores), [split], layer)


def _fit(
    method: str,
    predict: Predictor,
    examples: pd.DataFrame,
    splits: Iterable[Split],
    layer: int = NO_LAYER,
    penalties: np.ndarray = PENALTIES,
) -> Iterator[Fit]:
    for split in splits:
        folds = inner_folds(examples, split.train)
        errors = inner_errors(predict, folds, examples.score.to_numpy())
        best = int(errors.argmin())
        predictions = predict(split.train, split.test)[best] if len(split.test) else []
        yield Fit(method, split.name, layer, penalties[best], errors[best], list(predictions))
