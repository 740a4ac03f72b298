"""Sets a detector's threshold and makes its tables, from its held-out scores alone."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from beliefprobe.core.atomic import read_json, write_json
from beliefprobe.core.csv import write_csv
from beliefprobe.core.store import NAME, Store
from beliefprobe.data.label_sheet import label_sheet
from beliefprobe.detection import curves
from beliefprobe.detection.blank import blank_test, special_texts
from beliefprobe.detection.promise import auc_of, terms
from beliefprobe.detection.saved import CARD, Card
from beliefprobe.detection.scorer import View
from beliefprobe.detection.threshold import choose_threshold
from beliefprobe.engine.job import Job
from beliefprobe.experiments.detector import tables
from beliefprobe.experiments.detector.baselines import compare_with_baselines
from beliefprobe.experiments.detector.fit_detector import readable_split
from beliefprobe.experiments.detector.rows import class_view, confident_errors, worth_labelling
from beliefprobe.experiments.detector.specs import MAIN_DETECTOR, AssessDetectorSpec
from beliefprobe.lm.tokens import load_tokenizer
from beliefprobe.pipeline.subsets import by_source, measure, read_examples
from beliefprobe.pipeline.tables import BY_SOURCE, SUMMARY
from beliefprobe.pipeline.weights import model_folder
from beliefprobe.probes.cv_split import CVSplit
from beliefprobe.stats.intervals import Estimate
from beliefprobe.stats.verdicts import Ruling, detects

ASSESSED_CARD = "card.json"
"""The file of the entries that the export adds to the fitted detector's card."""
COLUMNS_READ = ("id", "prompt", "response", "generated", "key", "context", "source")
SCORE_COLUMNS = ["id", "label", "p_correct", "p_held_out", "flag"]


@dataclass(frozen=True)
class Assessment:
    """What is found of one detector."""

    card: Card
    examples: pd.DataFrame
    """With each row's scores and flag."""
    pieces: dict[str, pd.DataFrame]
    """By table, without the columns that say which detector it is."""


def run(job: Job, spec: AssessDetectorSpec) -> None:
    """Saves the card's entries, the tables, every row's scores, and the rows to label next."""
    fitted_card = read_json(spec.fitted / CARD)
    examples = read_examples(spec.examples.folder, *COLUMNS_READ)
    split = readable_split(examples, spec.when)
    if fitted_card["status"] == "ok":
        found = _assess(spec, _with_scores(job, spec, examples), split, fitted_card["views"])
    else:
        found = _without_detector(examples, split, fitted_card)
    owner = {"method": spec.name, "when": spec.when, "subset": "all"}
    for table in spec.tables():
        piece = found.pieces.get(table.name, pd.DataFrame())
        declared = {column: value for column, value in owner.items() if column in table.columns}
        job.save_table(table, piece.assign(**declared))
    write_json(job.folder / ASSESSED_CARD, found.card)
    write_csv(job.folder / "scores.csv", found.examples[SCORE_COLUMNS])
    write_csv(job.folder / "to_label.csv", label_sheet(worth_labelling(found.examples)))


def _without_detector(examples: pd.DataFrame, split: CVSplit, fitted_card: Card) -> Assessment:
    row = pd.DataFrame([measure(split, None) | {"status": fitted_card["status"]}])
    unscored = examples.assign(p_correct=np.nan, p_held_out=np.nan, flag=True)
    return Assessment(fitted_card, unscored, {SUMMARY.name: row, tables.DETECTOR.name: row})


def _with_scores(job: Job, spec: AssessDetectorSpec, examples: pd.DataFrame) -> pd.DataFrame:
    """Adds the fit's scores, and `blank` for the responses that get no `p_correct`."""
    examples = examples.join(pd.read_parquet(spec.fitted / "scores.parquet"))
    blank = np.zeros(len(examples), bool)
    if spec.when == "after":
        tokenizer = load_tokenizer(model_folder(job.work, spec.model_identity))
        blank = examples.response.map(blank_test(special_texts(tokenizer))).to_numpy(bool)
    return examples.assign(blank=blank, p_correct=examples.p_correct.mask(blank))


def _assess(
    spec: AssessDetectorSpec, examples: pd.DataFrame, split: CVSplit, views: list[View]
) -> Assessment:
    held_out = examples.p_held_out.to_numpy()
    centred = _minus_base_rate(held_out, split)
    performance = measure(split, centred)
    labelled_scores, correct = held_out[split.labelled], split.correct[split.labelled]
    quality = curves.quality(labelled_scores, correct, spec.precision)
    estimates = performance | {name: float(value) for name, value in quality.items()}
    comparisons = compare_with_baselines(spec, examples, split)

    answer_scores, answer_is_right, groups = _answers_handed_out(examples, split)
    threshold = choose_threshold(
        answer_scores, answer_is_right, groups, spec.error_rate, spec.confidence
    )
    ruling, any_cut_off = _judge(performance, comparisons), bool(examples.cut_off.any())
    card = terms(ruling, threshold, spec.error_rate, spec.confidence, any_cut_off)
    card["held_out"] = estimates

    pieces = {
        SUMMARY.name: pd.DataFrame([performance]),
        BY_SOURCE.name: by_source(examples, split, centred),
        tables.DETECTOR.name: pd.DataFrame([_detector_row(card, views)]),
        tables.DETECTOR_COMPARISONS.name: comparisons,
        tables.RELIABILITY.name: curves.reliability(labelled_scores, correct),
        tables.RISK_COVERAGE.name: curves.risk_coverage(answer_scores, answer_is_right),
        tables.CONFIDENT_ERRORS.name: confident_errors(examples),
    }
    if spec.when == "before" and examples.generated.all():
        # A cut-off answer costs the most tokens and solves nothing, so it counts here.
        solved, tokens = _is_right(examples), examples.response_length.to_numpy()
        pieces[tables.TOKENS_SAVED.name] = curves.tokens_saved(held_out, solved, tokens)
    if spec.name == MAIN_DETECTOR:
        pieces[tables.CLASS_VIEW.name] = class_view(Store(spec.store / NAME), split, views[0])
    # Negated, so that a row without a score is flagged too.
    flag = ~(examples.p_correct >= card["threshold"]["threshold"])
    return Assessment(card, examples.assign(flag=flag), pieces)


def _answers_handed_out(
    examples: pd.DataFrame, split: CVSplit
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Returns the score, outcome and group of each row that the promise is about.

    A cut-off answer has no label, but whoever is handed one has no right answer.
    """
    answers = examples[examples.label.notna() | examples.cut_off]
    scores = answers.p_held_out.mask(answers.blank).fillna(0).to_numpy()
    return scores, _is_right(answers), split.groups[answers.index]


def _is_right(examples: pd.DataFrame) -> np.ndarray:
    return examples.label.fillna(0).to_numpy() == 1


def _judge(performance: dict[str, float], comparisons: pd.DataFrame) -> Ruling:
    differences = {
        row["against"]: Estimate(row["auc_difference"], row["low"], row["high"])
        for row in comparisons.to_dict("records")
    }
    return detects(auc_of(performance), differences)


def _detector_row(card: Card, views: list[View]) -> dict[str, Any]:
    ruling = {key: card[key] for key in ("verdict", "control", "promise")}
    listed_views = ", ".join(f"{position} {layer}" for position, layer in views)
    return card["held_out"] | card["threshold"] | ruling | {"views": listed_views}


def _minus_base_rate(scores: np.ndarray, split: CVSplit) -> np.ndarray:
    """Makes zero the cut with the best balanced accuracy, set without each fold's labels."""
    rates = {fold: np.nanmean(split.labels[split.folds != fold]) for fold in set(split.folds)}
    return scores - np.array([rates[fold] for fold in split.folds])
