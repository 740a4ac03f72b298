"""Fine-tunes for one split with LoRA (Hu et al., 2021), from a ridge head, and resumes by epoch."""

import json
from pathlib import Path
from typing import NamedTuple, TypedDict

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
from beliefprobe.experiments.finetune.ridge import read_fits
from beliefprobe.experiments.finetune.specs import ALL_TEXTS, LoraSpec
from beliefprobe.experiments.finetune.splits import (
    OK,
    Rows,
    read_scored_examples,
    set_aside,
    splits_of,
)
from beliefprobe.experiments.finetune.texts import texts_of
from beliefprobe.lm.adapter import Base
from beliefprobe.lm.finetune import Schedule, Tensors, Trainer
from beliefprobe.lm.regressor import Head, predict
from beliefprobe.pipeline.job_model import load_job_model
from beliefprobe.pipeline.weights import model_folder

RESULTS_VERSION = 1
BEST_PREFIX = "best:"
# The probe at its own penalty fits the training texts so well that only noise is left to learn.
HEAD_SHRINKAGE = 10


class TrainingRows(NamedTuple):
    """The rows that the adapter is fitted to, those that choose its epoch, and those held out."""

    fit: Rows
    validation: Rows
    test: Rows


class Epoch(TypedDict):
    """One point of a learning curve. Epoch 0 is the frozen model with the first head."""

    epoch: int
    train_mse: float
    validation_mse: float
    predictions: list[float]
    """For the held-out texts."""


def run(job: Job, spec: LoraSpec) -> None:
    """Saves the split's learning curve, and for `ALL_TEXTS` the adapter and its head."""
    examples, adapter = read_scored_examples(spec.examples), job.folder / "adapter"
    split = splits_of(examples).get(job.part)
    if split is None or split.status != OK:
        if job.part == ALL_TEXTS:
            write_json(adapter / "index.json", {"status": split and split.status})
        return
    layer, penalty = _probe_to_start_from(spec, split.name)
    share = spec.validation if spec.epochs else 0
    rows = TrainingRows(*set_aside(examples, split.train, share, spec.seed), split.test)
    states, scores = Store(spec.store / NAME).read(SCORED, layer), examples.score.to_numpy()
    penalty *= HEAD_SHRINKAGE if spec.epochs else 1
    head = ridge_head(states[rows.fit], scores[rows.fit], layer, penalty)

    epoch = 0
    if spec.epochs:
        schedule = Schedule(spec.epochs, spec.rank, spec.learning_rate, spec.batch_size, spec.seed)
        trainer = Trainer(load_job_model(job, spec.model, to_train=True), head, schedule)
        initial_predictions = head(torch.from_numpy(states)).numpy(force=True)
        curve = train(job, trainer, examples, rows, initial_predictions)
        epoch, table = best_epoch(curve), pd.DataFrame(curve)
        table = table.assign(split=split.name, layer=layer, chosen=table.epoch == epoch)
        job.save(f"curve.{split.name}", table)
        if split.name == ALL_TEXTS:
            folder = model_folder(job.work, spec.model.identity)
            trainer.save(adapter, Base(*spec.hub) if spec.hub else Base(str(folder), None), folder)
    if split.name == ALL_TEXTS:
        head.save(adapter)
        about = {"status": OK, "layer": layer, "position": SCORED, "texts": len(rows.fit)}
        write_json(adapter / "index.json", about | {"epoch": epoch})
    _checkpoint(job).unlink(missing_ok=True)


def ridge_head(states: np.ndarray, scores: np.ndarray, layer: int, penalty: float) -> Head:
    """Fits a ridge regression, and returns it as a head that can be trained further."""
    path, unit = RidgePath.fit(states, scores, np.array([penalty])), scores.std() or 1.0
    parts = (path.centre, path.scale, path.weights[0] / unit, path.intercept / unit, unit)
    return Head(layer, *(torch.tensor(part, dtype=torch.float32) for part in parts))


def train(
    job: Job,
    trainer: Trainer,
    examples: pd.DataFrame,
    rows: TrainingRows,
    initial_predictions: np.ndarray,
) -> list[Epoch]:
    """Trains from any checkpoint, leaves the trainer at its best epoch, and returns the curve."""
    texts, scores = texts_of(examples), examples.score.to_numpy()

    def predict_now(wanted: Rows) -> np.ndarray:
        return predict(trainer.lm, trainer.head, [texts[row] for row in wanted])

    def mse(predictions: np.ndarray, wanted: Rows) -> float:
        return float(np.square(predictions - scores[wanted]).mean()) if len(wanted) else np.nan

    before_training = Epoch(
        epoch=0,
        train_mse=mse(initial_predictions[rows.fit], rows.fit),
        validation_mse=mse(initial_predictions[rows.validation], rows.validation),
        predictions=initial_predictions[rows.test].tolist(),
    )
    curve = [before_training]
    best_weights: Tensors = {}
    if _checkpoint(job).exists():
        curve, best_weights = _load_checkpoint(_checkpoint(job), trainer)
        job.note(f"Resuming after epoch {len(curve) - 1}")
    for epoch in range(len(curve), trainer.schedule.epochs + 1):
        steps = trainer.epoch(epoch, [texts[row] for row in rows.fit], scores[rows.fit])
        train_mse = float(sum(job.progress(steps, trainer.steps(len(rows.fit)))) / len(rows.fit))
        validation_mse = mse(predict_now(rows.validation), rows.validation)
        curve.append(
            Epoch(
                epoch=epoch,
                train_mse=train_mse,
                validation_mse=validation_mse,
                predictions=predict_now(rows.test).tolist(),
            )
        )
        if best_epoch(curve) == epoch:
            best_weights = trainer.weights()
        _save_checkpoint(_checkpoint(job), trainer, curve, best_weights)
        job.say(f"Epoch {epoch}: MSE {train_mse:.3g}, {validation_mse:.3g} set aside")
    trainer.set_weights(best_weights)
    return curve


def best_epoch(curve: list[Epoch]) -> int:
    """Returns the epoch that did best on the texts set aside, or the last if there are none.

    It is never 0, which would report the probe as an adapter.
    """
    errors = [point["validation_mse"] for point in curve[1:]]
    return len(errors) if np.isnan(errors).all() else 1 + int(np.nanargmin(errors))


def _probe_to_start_from(spec: LoraSpec, split: str) -> tuple[int, float]:
    fits = read_fits(spec.ridge)
    fits = fits[(fits.method == "ridge") & (fits.split == split) & fits.layer.isin(spec.layers)]
    best = fits.sort_values("inner_mse").iloc[0]
    return int(best.layer), float(best.penalty)


def _checkpoint(job: Job) -> Path:
    return job.folder / f"checkpoint.{job.part}.safetensors"


def _save_checkpoint(path: Path, trainer: Trainer, curve: list[Epoch], best: Tensors) -> None:
    tensors = trainer.state() | {BEST_PREFIX + name: weight for name, weight in best.items()}
    with writing(path) as draft:
        save_file(tensors, draft, {"curve": json.dumps(curve)})


def _load_checkpoint(path: Path, trainer: Trainer) -> tuple[list[Epoch], Tensors]:
    state = load_file(path)
    best_names = [name for name in state if name.startswith(BEST_PREFIX)]
    best = {name.removeprefix(BEST_PREFIX): state.pop(name) for name in best_names}
    trainer.set_state(state)
    return json.loads(safe_open(path, "pt").metadata()["curve"]), best
