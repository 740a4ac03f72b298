"""Each method's error on each held-out fold, the learning curves, and the predictions."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from beliefprobe.core.csv import write_csv
from beliefprobe.engine.job import Job
from beliefprobe.experiments.finetune.held_out import correlation, gathered
from beliefprobe.experiments.finetune.ridge import NO_LAYER, chosen
from beliefprobe.experiments.finetune.splits import OK, WHOLE, Split, read_examples, splits_of
from beliefprobe.stats.intervals import columns

METHODS = ["lora", "ridge", "bag_of_words", "length", "shuffled", "mean"]
COLUMNS = ["held_out", "method", "mse", "n", "chosen_layer", "epoch", "mse_best_epoch", "status"]
CURVE = ["held_out", "epoch", "train_mse", "validation_mse", "mse", "chosen"]


def run(job: Job) -> None:
    examples = read_examples(job.inputs["examples"])
    splits = splits_of(examples)
    fits = _with_errors(pd.read_parquet(job.inputs["ridge"] / "fits.parquet"), examples, splits)
    kept, methods = chosen(fits), METHODS if "lora" in job.inputs else METHODS[1:]
    folders = [job.inputs[name] for name in ("lora", "adapter") if name in job.inputs]
    if files := [file for folder in folders for file in sorted(folder.glob("curve.*.parquet"))]:
        pieces = pd.concat(map(pd.read_parquet, files), ignore_index=True)
        curves = _with_errors(pieces, examples, splits)
        job.save("learning_curves", curves[CURVE])
        # The paper's figure, which lets the held-out scores choose the epoch.
        least = curves[curves.epoch > 0].groupby("split").mse.min()
        lora = curves[curves.chosen].assign(method="lora", mse_best_epoch=curves.split.map(least))
        kept = pd.concat([lora, kept])
    table = pd.DataFrame(_by_fold(kept, methods, examples, splits), columns=COLUMNS)
    job.save("finetune", table.astype({"chosen_layer": "Int64", "epoch": "Int64"}))

    predictions = {m: gathered(kept[kept.method == m], splits, len(examples)) for m in methods}
    summary = [
        _summary(table[table.method == method])
        | columns("correlation", correlation(examples, predictions[method]))
        for method in methods
    ]
    job.save("finetune_summary", pd.DataFrame(summary))
    probes = fits[(fits.method == "ridge") & fits.mse.notna()]
    job.save("ridge_layers", probes.groupby("layer")[["inner_mse", "mse"]].mean().reset_index())
    rows = examples[["id", "given_group", "score"]].rename(columns={"given_group": "group"})
    write_csv(job.folder / "predictions.csv", rows.assign(**predictions))


def _with_errors(
    fits: pd.DataFrame, examples: pd.DataFrame, splits: Mapping[str, Split]
) -> pd.DataFrame:
    errors = [
        (examples.score.iloc[splits[name].test] - np.asarray(own, float)).pow(2).mean()
        for name, own in zip(fits.split, fits.predictions, strict=True)
    ]
    held_out = [splits[name].held_out for name in fits.split]
    return fits.assign(mse=np.array(errors, float), held_out=held_out)


def _by_fold(
    kept: pd.DataFrame, methods: list[str], examples: pd.DataFrame, splits: Mapping[str, Split]
) -> Iterator[dict[Any, Any]]:
    for split in (each for each in splits.values() if each.name != WHOLE):
        n = examples.score.iloc[split.test].count()
        status = split.status if n else "none of its texts has a score"
        for method in methods:
            found = kept[(kept.method == method) & (kept.split == split.name)].to_dict("records")
            fit = found[0] if found else {}
            layer = None if fit.get("layer") == NO_LAYER else fit.get("layer")
            own = {"held_out": split.held_out, "method": method, "n": n, "status": status}
            yield fit | own | {"chosen_layer": layer}


def _summary(folds: pd.DataFrame) -> dict[str, Any]:
    scored = folds[folds.status == OK]
    return {
        "method": folds.method.iloc[0],
        "mse": scored.mse.mean(),
        "mse_best_epoch": scored.mse_best_epoch.mean(),
        "folds": len(scored),
        "status": OK if len(scored) else folds.status.iloc[0],
    }
