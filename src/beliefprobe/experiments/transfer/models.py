"""Each model's probe on every other model's states, through a linear map; and the scaling table.

A linear map followed by a linear probe is one linear function, so ridge regression on the probe's
score gives what a map of the whole state would. A probe's scores on its own training rows carry
their labels, and would teach them to the map: a row's score comes from a probe that never saw it.
"""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from jaxtyping import Float
from sklearn.linear_model import RidgeCV

from beliefprobe.experiments.readout import (
    PLS_5,
    Readout,
    Row,
    counted,
    read_texts,
    tabulate,
    with_interval,
)
from beliefprobe.experiments.text_rivals import plain_words
from beliefprobe.experiments.transfer.names import OTHERS, WORDS
from beliefprobe.experiments.transfer.scaling import scaling
from beliefprobe.geometry.intervals import columns
from beliefprobe.probes import pls
from beliefprobe.probes.base import Probe, Scaler, Setting
from beliefprobe.probes.design import Design
from beliefprobe.probes.nested import held_out_scores
from beliefprobe.stages.job import Job
from beliefprobe.stages.subsets import designs, sample_rows
from beliefprobe.stats.auc import CHANCE, FoldedAuc
from beliefprobe.stats.combined import mean_of
from beliefprobe.store import NAME, Store

COLUMNS = ["model", "source", *with_interval("auc", "change"), "retained", *with_interval("lead")]
PENALTIES = np.logspace(0, 5, 11)
Lessons = dict[int, Float[np.ndarray, " row"]]
"""For each fold that is tested, the scores that the map is fitted to, on the other folds' rows."""


def run(job: Job) -> None:
    job.save("model_transfer", model_transfer(_shared_rows(job)))
    job.save("scaling", scaling(job))


def _shared_rows(job: Job) -> dict[str, Readout]:
    """The rows that every model read, in one order. Their labels may differ from model to model."""
    folders, position = job.inputs["models"], job.settings["primary"]
    tables = {model: read_texts(folders[model]["examples"]) for model, *_ in job.settings["sizes"]}
    wholes = {model: designs(table, position)["all"] for model, table in tables.items()}
    first = next(iter(tables.values()))
    shared, labelled = np.ones(len(first), bool), np.zeros(len(first), bool)
    places = {model: pd.Index(table.id).get_indexer(first.id) for model, table in tables.items()}
    for model, rows in places.items():
        # A row that was skipped as too long can join two groups, and so change their fold.
        shared &= (rows >= 0) & (wholes[model].folds[rows] == first.fold.to_numpy())
        labelled |= wholes[model].labelled[rows]
    kept = sample_rows(first, shared & labelled, job.settings["rows"], job.settings["seed"])
    return {
        model: Readout(
            table,
            wholes[model],
            Store(folders[model]["store"] / NAME),
            position,
            folders[model]["selection"],
        ).take(places[model][kept])
        for model, table in tables.items()
    }


def model_transfer(readouts: Mapping[str, Readout]) -> pd.DataFrame:
    lessons: dict[str, Lessons] = {}
    own: dict[str, FoldedAuc] = {}
    for model, readout in readouts.items():
        if readout.design.status == "ok":
            own[model] = readout.design.auc(readout.scores(pls.score, PLS_5)[0])
            lessons[model] = {}
            for layer, folds in readout.folds_by_layer(readout.design).items():
                states = readout.read(layer)
                lessons[model] |= _lessons(pls.score, PLS_5, states, readout.design, folds)
    rows: list[Row] = []
    for model, readout in readouts.items():
        # A probe of noise maps onto a random direction, which may meet the target's by luck.
        sources = {
            source: each
            for source, each in lessons.items()
            if source != model and own[source].interval().low > CHANCE
        }
        if model in lessons and sources:
            itself = columns("auc", own[model].interval()) | counted(readout.design)
            rows.append({"model": model, "source": model} | itself)
            rows += [{"model": model} | row for row in _onto(readout, own[model], sources)]
        else:
            alone = {"status": "no other model's probe beats chance"} if model in lessons else {}
            rows.append({"model": model, "source": OTHERS} | counted(readout.design) | alone)
    return tabulate(rows, COLUMNS)


def _lessons(
    probe: Probe, setting: list[Setting], features: np.ndarray, design: Design, folds: list[int]
) -> Lessons:
    lessons = {}
    for fold in folds:
        pairs = [(fold, other) for other in np.unique(design.folds).tolist() if other != fold]
        lessons[fold] = np.fmax.reduce(held_out_scores(probe, setting, features, design, pairs))[0]
    return lessons


def _onto(target: Readout, own: FoldedAuc, sources: dict[str, Lessons]) -> Iterator[Row]:
    design = target.design
    words = plain_words(target.examples, target.position)
    places, every_fold = np.arange(len(design.folds)), np.unique(design.folds).tolist()
    teachers = sources | {WORDS: _lessons(*words, places, design, every_fold)}
    scores = np.empty((len(places), len(teachers)))
    for layer, folds in target.folds_by_layer(design).items():
        states = target.read(layer)
        for fold in folds:
            test = design.folds == fold
            train = states[~test].astype(np.float64)
            scaler = Scaler.fit_in_place(train)
            taught = np.column_stack([each[fold][~test] for each in teachers.values()])
            ridge = RidgeCV(PENALTIES, alpha_per_target=True).fit(train, taught)
            scores[test] = ridge.predict(scaler.apply(states[test]))
    aucs = dict(zip(teachers, map(design.auc, scores.T), strict=True))
    aucs[OTHERS] = mean_of([aucs[source] for source in sources])
    for source, each in aucs.items():
        row = {"source": source, "retained": each.value / own.value} | counted(design)
        row |= columns("auc", each.interval()) | columns("change", each.minus(own))
        yield row if source == WORDS else row | columns("lead", each.minus(aucs[WORDS]))
