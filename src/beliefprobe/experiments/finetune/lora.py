"""Fine-tunes for one split. It starts from a ridge head, and resumes after any epoch."""

import json
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from beliefprobe.core.atomic import write_json, writing
from beliefprobe.core.positions import SCORED
from beliefprobe.core.store import NAME, Store
from beliefprobe.engine.job import Job
from beliefprobe.experiments.finetune.regression import RidgePath
from beliefprobe.experiments.finetune.splits import (
    OK,
    WHOLE,
    Rows,
    read_examples,
    set_aside,
    splits_of,
)
from beliefprobe.experiments.finetune.texts import texts_of
from beliefprobe.lm.adapter import Base
from beliefprobe.lm.finetune import Schedule, Tensors, Trainer
from beliefprobe.lm.regressor import Head, predict
from beliefprobe.pipeline.job_model import load_job_model
from beliefprobe.pipeline.weights import model_folder

Curve = list[dict[str, Any]]
"""A row for each epoch. Epoch 0 is the frozen model with the first head."""
BEST = "best:"
# The probe at its own penalty fits the training texts so well that only noise is left to learn.
HEAD_SHRINKAGE = 10


def run(job: Job) -> None:
    settings, examples = job.settings, read_examples(job.inputs["examples"])
    split, adapter = splits_of(examples).get(job.part), job.folder / "adapter"
    if split is None or split.status != OK:
        if job.part == WHOLE:
            write_json(adapter / "index.json", {"status": split and split.status})
        return
    layer, penalty = _probe_to_start_from(job)
    share = settings["validation"] if settings["epochs"] else 0
    fit, aside = set_aside(examples, split.train, share, settings["seed"])
    states, scores = (
        Store(job.inputs["store"] / NAME).read(SCORED, layer),
        examples.score.to_numpy(),
    )
    penalty *= HEAD_SHRINKAGE if settings["epochs"] else 1
    head = ridge_head(states[fit], scores[fit], layer, penalty)
    about = {"status": OK, "layer": layer, "position": SCORED, "texts": len(fit), "epoch": 0}
    if settings["epochs"]:
        folder = model_folder(job.work, settings["model"])
        schedule = Schedule(**{each.name: settings[each.name] for each in fields(Schedule)})
        trainer = Trainer(load_job_model(job, to_train=True), head, schedule)
        rows = {"fit": fit, "aside": aside, "test": split.test}
        curve = train(
            job, trainer, examples, rows, head(torch.from_numpy(states)).numpy(force=True)
        )
        about["epoch"] = best_epoch(curve)
        table = pd.DataFrame(curve).assign(split=split.name, layer=layer)
        job.save(f"curve.{split.name}", table.assign(chosen=table.epoch == about["epoch"]))
        if split.name == WHOLE:
            hub = settings["hub"]
            trainer.save(adapter, Base(*hub) if hub else Base(str(folder), None), folder)
    if split.name == WHOLE:
        head.save(adapter)
        write_json(adapter / "index.json", about)
    _checkpoint(job).unlink(missing_ok=True)


def ridge_head(states: np.ndarray, scores: np.ndarray, layer: int, penalty: float) -> Head:
    path, unit = RidgePath.fit(states, scores, np.array([penalty])), scores.std() or 1.0
    parts = (path.centre, path.scale, path.weights[0] / unit, path.intercept / unit, unit)
    return Head(layer, *(torch.tensor(each, dtype=torch.float32) for each in parts))


def train(
    job: Job, trainer: Trainer, examples: pd.DataFrame, rows: Mapping[str, Rows], start: np.ndarray
) -> Curve:
    """`start` are the predictions before training. Leaves the trainer at its best epoch."""
    texts, scores = texts_of(examples), examples.score.to_numpy()
    fit, aside, test = rows["fit"], rows["aside"], rows["test"]

    def point(epoch: int, train_mse: float, validated: np.ndarray, tested: np.ndarray) -> dict:
        validation_mse = np.square(validated - scores[aside]).mean() if len(aside) else np.nan
        return {
            "epoch": epoch,
            "train_mse": float(train_mse),
            "validation_mse": float(validation_mse),
            "predictions": tested.tolist(),
        }

    curve = [point(0, np.square(start - scores)[fit].mean(), start[aside], start[test])]
    best: Tensors = {}
    if _checkpoint(job).exists():
        curve, best = _resume(_checkpoint(job), trainer)
        job.note(f"Resuming after epoch {len(curve) - 1}")
    for epoch in range(len(curve), trainer.schedule.epochs + 1):
        steps = trainer.epoch(epoch, [texts[row] for row in fit], scores[fit])
        train_mse = sum(job.progress(steps, trainer.steps(len(fit)))) / len(fit)
        read = (predict(trainer.lm, trainer.head, [texts[r] for r in own]) for own in (aside, test))
        curve.append(point(epoch, train_mse, *read))
        if best_epoch(curve) == epoch:
            best = trainer.weights()
        with writing(_checkpoint(job)) as draft:
            kept = trainer.state() | {BEST + name: each for name, each in best.items()}
            save_file(kept, draft, {"curve": json.dumps(curve)})
        job.say(f"Epoch {epoch}: MSE {train_mse:.3g}, {curve[-1]['validation_mse']:.3g} set aside")
    trainer.set_weights(best)
    return curve


def best_epoch(curve: Curve) -> int:
    """By the texts set aside, or the last. Never 0, which would report the probe as an adapter."""
    errors = [point["validation_mse"] for point in curve[1:]]
    return len(errors) if np.isnan(errors).all() else 1 + int(np.nanargmin(errors))


def _probe_to_start_from(job: Job) -> tuple[int, float]:
    fits = pd.read_parquet(job.inputs["ridge"] / "fits.parquet")
    fits = fits[(fits.method == "ridge") & (fits.split == job.part)]
    best = fits[fits.layer.isin(job.settings["layers"])].sort_values("inner_mse").iloc[0]
    return int(best.layer), float(best.penalty)


def _checkpoint(job: Job) -> Path:
    return job.folder / f"checkpoint.{job.part}.safetensors"


def _resume(path: Path, trainer: Trainer) -> tuple[Curve, Tensors]:
    state = load_file(path)
    best = {key.removeprefix(BEST): state.pop(key) for key in list(state) if key.startswith(BEST)}
    trainer.set_state(state)
    return json.loads(safe_open(path, "pt").metadata()["curve"]), best
