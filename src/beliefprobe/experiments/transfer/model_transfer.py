"""Each model's probe on every other model's states, through a linear map; and the scaling table.

A linear map followed by a linear probe is one linear function, so ridge regression on the probe's
score gives what a map of the whole state would. A probe's scores on its own training rows carry
their labels, and would teach them to the map: a row's score comes from a probe that never saw it.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Float
from sklearn.linear_model import RidgeCV

from beliefprobe.config.paper import PAPER_GRID
from beliefprobe.engine.job import Job
from beliefprobe.experiments.transfer.names import WORDS
from beliefprobe.experiments.transfer.scaling import ScoredModel, compare_by_size
from beliefprobe.experiments.transfer.specs import ModelTransferSpec
from beliefprobe.experiments.transfer.tables import (
    MODEL_TRANSFER,
    MODEL_TRANSFER_DIFFERENCES,
    SCALING,
)
from beliefprobe.pipeline.controls import control_probes
from beliefprobe.pipeline.probed_data import ProbedData
from beliefprobe.pipeline.result_rows import Row, count_columns, tabulate
from beliefprobe.pipeline.subsets import sample_rows
from beliefprobe.probes import pls
from beliefprobe.probes.base import Probe, Scaler, Setting
from beliefprobe.probes.cv_split import CVSplit
from beliefprobe.probes.nested import held_out_scores, validate
from beliefprobe.stats.auc import CHANCE, FoldedAuc
from beliefprobe.stats.intervals import columns

RIDGE_PENALTIES = np.logspace(0, 5, 11)
TeacherScores = dict[int, Float[np.ndarray, " row"]]
"""For each fold that is tested, the scores that the map is fitted to, on the other folds' rows."""
Aucs = dict[str, FoldedAuc]


def run(job: Job, spec: ModelTransferSpec) -> None:
    """Saves the tables of transfer between the models, and of their AUC against their size."""
    aucs, differences = transfer_between_models(_load_shared_rows(spec))
    job.save_table(MODEL_TRANSFER, aucs)
    job.save_table(MODEL_TRANSFER_DIFFERENCES, differences)
    scaling = compare_by_size([ScoredModel.load(model, spec.primary) for model in spec.models])
    job.save_table(SCALING, scaling.assign(probe=spec.probe))


def _load_shared_rows(spec: ModelTransferSpec) -> dict[str, ProbedData]:
    """Samples the rows that every model read, in one order. Their labels may differ by model."""
    by_model = {}
    for model in spec.models:
        probed = model.probed
        by_model[model.name] = ProbedData.load(
            probed.examples.folder, probed.store.folder, probed.selection.folder, spec.primary
        )
    first = by_model[spec.models[0].name].examples
    shared, labelled = np.ones(len(first), bool), np.zeros(len(first), bool)
    places = {}
    for name, data in by_model.items():
        rows = places[name] = pd.Index(data.examples.id).get_indexer(first.id)
        # A row that was skipped as too long can join two groups, and so change their fold.
        shared &= (rows >= 0) & (data.split.folds[rows] == first.fold.to_numpy())
        labelled |= data.split.labelled[rows]
    kept = sample_rows(first, shared & labelled, spec.max_rows, spec.seed)
    return {name: data.take(places[name][kept]) for name, data in by_model.items()}


def transfer_between_models(
    by_model: Mapping[str, ProbedData],
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Builds the tables `model_transfer` and `model_transfer_differences`."""
    native = {
        model: data.split.auc(data.scores(pls.score, PAPER_GRID)[0])
        for model, data in by_model.items()
        if data.split.status == "ok"
    }
    # A probe of noise maps onto a random direction, which may meet the target's by luck.
    teachers = {
        model: _probe_teacher(by_model[model])
        for model, auc in native.items()
        if auc.interval().low > CHANCE
    }
    rows: list[Row] = []
    differences: list[Row] = []
    for model, data in by_model.items():
        sources = {source: teacher for source, teacher in teachers.items() if source != model}
        itself = {"model": model, "source": model} | count_columns(data.split)
        if model not in native:
            rows.append(itself)
        elif not sources:
            rows.append(itself | {"status": "no other model's probe beats chance"})
        else:
            moved, controls = _move_onto(data, sources)
            rows.append(itself | columns("auc", native[model].interval()))
            rows += [itself | row for row in _auc_rows(moved, controls[WORDS], native[model])]
            differences += [itself | row for row in _difference_rows(moved, controls)]
    return tabulate(rows, MODEL_TRANSFER), tabulate(differences, MODEL_TRANSFER_DIFFERENCES)


def _probe_teacher(data: ProbedData) -> TeacherScores:
    """Scores the training rows of each fold at the layer that they chose."""
    teacher = {}
    for layer, folds in data.folds_by_layer(data.split).items():
        states = data.states(layer)
        for fold in folds:
            teacher[fold] = _score_training_rows(pls.score, PAPER_GRID, states, data.split, fold)
    return teacher


def _control_teacher(
    probe: Probe, grid: list[Setting], features: Any, split: CVSplit
) -> TeacherScores:
    """Scores the training rows of each fold at the setting that they chose."""
    chosen = validate(probe, grid, features, split).inner.argmax(1)
    return {
        fold: _score_training_rows(probe, [grid[index]], features, split, fold)
        for fold, index in zip(split.fold_numbers, chosen, strict=True)
    }


def _score_training_rows(
    probe: Probe, setting: Sequence[Setting], features: Any, split: CVSplit, fold: int
) -> np.ndarray:
    """Scores each row by a fit that saw neither its fold nor `fold`."""
    held_out = [(fold, other) for other in split.fold_numbers if other != fold]
    return np.fmax.reduce(held_out_scores(probe, setting, features, split, held_out))[0]


def _move_onto(target: ProbedData, sources: dict[str, TeacherScores]) -> tuple[Aucs, Aucs]:
    """Maps the target's states onto each source and each text control, and returns their AUCs."""
    split, controls = target.split, control_probes(target.examples, target.position)
    teachers = list(sources.values())
    teachers += [_control_teacher(*control, split) for control in controls.values()]
    scores = np.empty((len(split.folds), len(teachers)))
    for layer, folds in target.folds_by_layer(split).items():
        states = target.states(layer)
        for fold in folds:
            test = split.folds == fold
            train = states[~test].astype(np.float64)
            scaler = Scaler.fit_in_place(train)
            taught = np.column_stack([teacher[fold][~test] for teacher in teachers])
            ridge = RidgeCV(RIDGE_PENALTIES, alpha_per_target=True).fit(train, taught)
            scores[test] = ridge.predict(scaler.apply(states[test]))
    aucs = (split.auc(column) for column in scores.T)
    return {source: next(aucs) for source in sources}, {name: next(aucs) for name in controls}


def _auc_rows(moved: Aucs, words: FoldedAuc, native: FoldedAuc) -> Iterator[Row]:
    for source, auc in (moved | {WORDS: words}).items():
        row = {"source": source, "retained": auc.value / native.value}
        row |= columns("auc", auc.interval()) | columns("change", auc.minus(native))
        yield row if source == WORDS else row | columns("lead", auc.minus(words))


def _difference_rows(moved: Aucs, controls: Aucs) -> Iterator[Row]:
    for (source, auc), (name, control) in product(moved.items(), controls.items()):
        row = {"source": source, "against": name, "rival_auc": control.value}
        yield row | columns("lead", auc.minus(control)) | {"p_value": auc.p_value_against(control)}
