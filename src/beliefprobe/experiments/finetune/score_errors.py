"""Each method's error on each held-out fold, the learning curves, and the predictions."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from beliefprobe.core.csv import write_csv
from beliefprobe.engine.job import Job
from beliefprobe.experiments.finetune import tables
from beliefprobe.experiments.finetune.held_out import (
    out_of_fold_predictions,
    within_source_correlation,
)
from beliefprobe.experiments.finetune.ridge import NO_LAYER, best_fits, read_fits
from beliefprobe.experiments.finetune.specs import ALL_TEXTS, ScoreErrorsSpec
from beliefprobe.experiments.finetune.splits import OK, Split, read_scored_examples, splits_of
from beliefprobe.stats.intervals import columns

FROZEN_METHODS = ["ridge", "bag_of_words", "length", "shuffled", "mean"]


def run(job: Job, spec: ScoreErrorsSpec) -> None:
    """Saves the experiment's tables, and each text's held-out predictions."""
    examples = read_scored_examples(spec.examples)
    splits = splits_of(examples)
    fits = _with_errors(read_fits(spec.ridge), examples, splits)
    probes = fits[(fits.method == "ridge") & fits.mse.notna()]
    by_layer = probes.groupby("layer")[["inner_mse", "mse"]].mean().reset_index()
    job.save_table(tables.RIDGE_LAYERS, by_layer)

    chosen, curves = best_fits(fits), pd.DataFrame()
    files = [file for lora in spec.lora for file in sorted(lora.folder.glob("curve.*.parquet"))]
    if files:
        curves = pd.concat(map(pd.read_parquet, files), ignore_index=True)
        curves = _with_errors(curves, examples, splits)
        chosen = pd.concat([_chosen_epochs(curves), chosen])
    job.save_table(tables.LEARNING_CURVES, curves.filter(tables.LEARNING_CURVES.columns))

    methods = ["lora", *FROZEN_METHODS] if spec.lora else FROZEN_METHODS
    rows = _by_fold(chosen, methods, examples, splits)
    by_fold = pd.DataFrame(rows, columns=list(tables.FINETUNE.columns))
    job.save_table(tables.FINETUNE, by_fold.astype({"chosen_layer": "Int64", "epoch": "Int64"}))

    predictions = {
        method: out_of_fold_predictions(chosen[chosen.method == method], splits, len(examples))
        for method in methods
    }
    summary = [
        _summary(by_fold[by_fold.method == method])
        | columns("correlation", within_source_correlation(examples, predictions[method]))
        for method in methods
    ]
    job.save_table(tables.FINETUNE_SUMMARY, pd.DataFrame(summary))
    texts = examples[["id", "given_group", "score"]].rename(columns={"given_group": "group"})
    write_csv(job.folder / "predictions.csv", texts.assign(**predictions))


def _with_errors(
    fits: pd.DataFrame, examples: pd.DataFrame, splits: Mapping[str, Split]
) -> pd.DataFrame:
    errors = [
        (examples.score.iloc[splits[name].test] - np.asarray(predictions, float)).pow(2).mean()
        for name, predictions in zip(fits.split, fits.predictions, strict=True)
    ]
    held_out = [splits[name].held_out for name in fits.split]
    return fits.assign(mse=np.array(errors, float), held_out=held_out)


def _chosen_epochs(curves: pd.DataFrame) -> pd.DataFrame:
    # The paper's estimate, which lets the held-out scores choose the epoch.
    least_mse = curves[curves.epoch > 0].groupby("split").mse.min()
    return curves[curves.chosen].assign(method="lora", mse_best_epoch=curves.split.map(least_mse))


def _by_fold(
    chosen: pd.DataFrame, methods: list[str], examples: pd.DataFrame, splits: Mapping[str, Split]
) -> Iterator[dict[Any, Any]]:
    fits = {(fit["method"], fit["split"]): fit for fit in chosen.to_dict("records")}
    for split in splits.values():
        if split.name == ALL_TEXTS:
            continue
        scored = examples.score.iloc[split.test].count()
        status = split.status if scored else "none of its texts has a score"
        for method in methods:
            fit = fits.get((method, split.name), {})
            yield fit | {
                "method": method,
                "held_out": split.held_out,
                "n": scored,
                "chosen_layer": None if fit.get("layer") == NO_LAYER else fit.get("layer"),
                "status": status,
            }


def _summary(folds: pd.DataFrame) -> dict[str, Any]:
    scored = folds[folds.status == OK]
    return {
        "method": folds.method.iloc[0],
        "mse": scored.mse.mean(),
        "mse_best_epoch": scored.mse_best_epoch.mean(),
        "folds": len(scored),
        "status": OK if len(scored) else folds.status.iloc[0],
    }
