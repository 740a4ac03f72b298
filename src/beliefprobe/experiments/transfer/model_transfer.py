"""Each model's probe on every other model's states, through a linear map; and the scaling table.

A linear map followed by a linear probe is one linear function, so ridge regression on the probe's
score gives what a map of the whole state would. A probe's scores on its own training rows carry
their labels, and would teach them to the map: a row's score comes from a probe that never saw it.
"""

from collections.abc import Mapping
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Float
from sklearn.linear_model import RidgeCV

from beliefprobe.config.paper import PAPER_GRID
from beliefprobe.engine.job import Job
from beliefprobe.experiments.transfer.names import WORDS
from beliefprobe.experiments.transfer.scaling import scaling
from beliefprobe.pipeline.controls import control_probes
from beliefprobe.pipeline.probed_data import ProbedData
from beliefprobe.pipeline.result_rows import Row, count_columns, tabulate, with_interval
from beliefprobe.pipeline.subsets import sample_rows
from beliefprobe.probes import pls
from beliefprobe.probes.base import Probe, Scaler, Setting
from beliefprobe.probes.cv_split import CVSplit
from beliefprobe.probes.nested import held_out_scores, validate
from beliefprobe.stats.auc import CHANCE, FoldedAuc
from beliefprobe.stats.intervals import columns

COLUMNS = ["model", "source", *with_interval("auc", "change"), "retained", *with_interval("lead")]
DIFFERENCES = ["model", "source", "against", "rival_auc", *with_interval("lead"), "p_value"]
PENALTIES = np.logspace(0, 5, 11)
Lessons = dict[int, Float[np.ndarray, " row"]]
"""For each fold that is tested, the scores that the map is fitted to, on the other folds' rows."""


def run(job: Job) -> None:
    for name, table in model_transfer(_shared_rows(job)).items():
        job.save(name, table)
    job.save("scaling", scaling(job))


def _shared_rows(job: Job) -> dict[str, ProbedData]:
    """The rows that every model read, in one order. Their labels may differ from model to model."""
    wholes = {}
    for model, *_ in job.settings["sizes"]:
        folders = job.inputs["models"][model]
        wholes[model] = ProbedData.load(
            folders["examples"], folders["store"], folders["selection"], job.settings["primary"]
        )
    first = next(iter(wholes.values())).examples
    shared, labelled = np.ones(len(first), bool), np.zeros(len(first), bool)
    places = {}
    for model, data in wholes.items():
        rows = places[model] = pd.Index(data.examples.id).get_indexer(first.id)
        # A row that was skipped as too long can join two groups, and so change their fold.
        shared &= (rows >= 0) & (data.split.folds[rows] == first.fold.to_numpy())
        labelled |= data.split.labelled[rows]
    kept = sample_rows(first, shared & labelled, job.settings["rows"], job.settings["seed"])
    return {model: data.take(places[model][kept]) for model, data in wholes.items()}


def model_transfer(by_model: Mapping[str, ProbedData]) -> dict[str, pd.DataFrame]:
    lessons: dict[str, Lessons] = {}
    own: dict[str, FoldedAuc] = {}
    for model, data in by_model.items():
        if data.split.status == "ok":
            own[model] = data.split.auc(data.scores(pls.score, PAPER_GRID)[0])
            lessons[model] = {}
            for layer, folds in data.folds_by_layer(data.split).items():
                states = data.states(layer)
                lessons[model] |= _lessons(pls.score, PAPER_GRID, states, data.split, folds)
    rows: list[Row] = []
    differences: list[Row] = []
    for model, data in by_model.items():
        # A probe of noise maps onto a random direction, which may meet the target's by luck.
        sources = {
            source: each
            for source, each in lessons.items()
            if source != model and own[source].interval().low > CHANCE
        }
        itself = {"model": model, "source": model} | count_columns(data.split)
        if model not in lessons:
            rows.append(itself)
        elif not sources:
            rows.append(itself | {"status": "no other model's probe beats chance"})
        else:
            rows.append(itself | columns("auc", own[model].interval()))
            moved, leads = _onto(data, own[model], sources)
            rows += [itself | row for row in moved]
            differences += [itself | row for row in leads]
    return {
        "model_transfer": tabulate(rows, COLUMNS),
        "model_transfer_differences": tabulate(differences, DIFFERENCES),
    }


def _lessons(
    probe: Probe, setting: list[Setting], features: np.ndarray, split: CVSplit, folds: list[int]
) -> Lessons:
    lessons = {}
    for fold in folds:
        pairs = [(fold, other) for other in split.fold_numbers if other != fold]
        lessons[fold] = np.fmax.reduce(held_out_scores(probe, setting, features, split, pairs))[0]
    return lessons


def _control_lessons(probe: Probe, grid: list[Setting], features: Any, split: CVSplit) -> Lessons:
    """Each fold's are at the setting that its training rows chose."""
    lessons: Lessons = {}
    chosen = validate(probe, grid, features, split).inner.argmax(1)
    for fold, index in zip(split.fold_numbers, chosen, strict=True):
        lessons |= _lessons(probe, [grid[index]], features, split, [fold])
    return lessons


def _onto(
    target: ProbedData, own: FoldedAuc, sources: dict[str, Lessons]
) -> tuple[list[Row], list[Row]]:
    """Gives each source's AUC on the target's states, and its lead over each control."""
    split, controls = target.split, control_probes(target.examples, target.position)
    teachers = [*sources.values(), *(_control_lessons(*c, split) for c in controls.values())]
    scores = np.empty((len(split.folds), len(teachers)))
    for layer, folds in target.folds_by_layer(split).items():
        states = target.states(layer)
        for fold in folds:
            test = split.folds == fold
            train = states[~test].astype(np.float64)
            scaler = Scaler.fit_in_place(train)
            taught = np.column_stack([each[fold][~test] for each in teachers])
            ridge = RidgeCV(PENALTIES, alpha_per_target=True).fit(train, taught)
            scores[test] = ridge.predict(scaler.apply(states[test]))
    aucs = list(map(split.auc, scores.T))
    moved = dict(zip(sources, aucs, strict=False))
    rivals = dict(zip(controls, aucs[len(sources) :], strict=True))
    rows, leads = [], []
    for source, found in (moved | {WORDS: rivals[WORDS]}).items():
        row = {"source": source, "retained": found.value / own.value}
        row |= columns("auc", found.interval()) | columns("change", found.minus(own))
        rows.append(row if source == WORDS else row | columns("lead", found.minus(rivals[WORDS])))
    for (source, found), (name, rival) in product(moved.items(), rivals.items()):
        lead = found.minus(rival)
        about = {"source": source, "against": name, "rival_auc": rival.value}
        leads.append(about | columns("lead", lead) | {"p_value": found.p_value_against(rival)})
    return rows, leads
