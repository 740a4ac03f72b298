"""The detector's tables."""

from beliefprobe.engine.tables import Table, with_interval
from beliefprobe.pipeline.tables import (
    BY_SOURCE,
    LAYER,
    PAIRED_DIFFERENCE,
    PERFORMANCE,
    POSITION,
    SUMMARY,
)

NAME = {"method": "`detector`, `detector_before` or `detector_after`"}
WHEN = {"when": "Whether it reads `before` or `after` the answer"}
ROW_ID = {"id": "The row's id"}
LABEL = {"label": "1 for a right answer"}
PROMPT = {"prompt": "Its prompt"}

DETECTOR = Table(
    "detector",
    "detector",
    NAME
    | WHEN
    | PERFORMANCE
    | {
        "calibration_error": "The expected calibration error, in ten bins",
        "brier_skill": "1 minus its Brier score over that of the base rate",
        "base_error_rate": "The share of wrong answers",
        "pr_auc": "The average precision in finding wrong answers",
        "precision": "The value of `detector.precision`",
        "recall_at_precision": "The share of wrong answers found at that precision",
        "threshold": "The lowest score that is not flagged",
        "coverage": "The share of held-out rows that it lets through",
        "error_rate": "The share of those that are wrong or cut off",
        "error_bound": "The upper bound on that share, at `detector.confidence`",
        "reached": "Whether the bound is within `detector.error_rate`",
        "verdict": "Whether it beats chance and every text control, as in the report",
        "control": "Chance, or the control that decides the verdict",
        "promise": "What the threshold ensures, in words",
        "views": "The positions and layers that it reads",
    },
)
DETECTOR_COMPARISONS = Table(
    "detector_comparisons",
    "detector and method that reads the same text",
    NAME
    | {
        "against": "A probe, a control, or `pls_centroid`, which is the paper's detector",
        "rival_auc": "Its AUC on held-out folds",
    }
    | PAIRED_DIFFERENCE
    | WHEN,
)
RELIABILITY = Table(
    "reliability",
    "detector and bin of held-out scores",
    NAME
    | {
        "predicted": "The mean score in the bin",
        "observed": "The share of right answers in it",
        "n": "Its number of rows",
        "observed_low": "The lower end of that share's 95% interval",
        "observed_high": "The upper end",
    }
    | WHEN,
)
RISK_COVERAGE = Table(
    "risk_coverage",
    "detector and share of rows let through",
    NAME
    | {"coverage": "The share let through, from the highest held-out score down"}
    | with_interval("risk", "The share of those that are wrong or cut off")
    | WHEN,
)
TOKENS_SAVED = Table(
    "tokens_saved",
    "share of problems that a detector skips before the model answers them",
    NAME
    | {
        "skipped": "The share skipped, from the lowest held-out score up",
        "tokens_saved": "The share of response tokens that this saves",
    }
    | with_interval("lost", "The share of solved problems that it loses")
    | WHEN,
)
CONFIDENT_ERRORS = Table(
    "confident_errors",
    "of the ten wrong answers that a detector scores highest",
    NAME
    | ROW_ID
    | PROMPT
    | {"response": "Its response", "p_held_out": "Its score by a detector fitted without its fold"}
    | WHEN,
)
CLASS_VIEW = Table(
    "class_view",
    "point in the report's 3-D view of the classes",
    POSITION
    | LAYER
    | NAME
    | {"x": "The first PLS component, fitted on other folds", "y": "The second", "z": "The third"}
    | LABEL
    | WHEN,
)
SENTENCES = Table(
    "sentences",
    "sentence of a few held-out responses",
    ROW_ID
    | LABEL
    | PROMPT
    | {
        "sentence": "The sentence",
        "p_correct": "The detector's score of the response up to its end",
        "token_confidence": "The mean probability that the model gives its tokens",
    },
)
ASSESSMENT_TABLES = [
    SUMMARY,
    BY_SOURCE,
    DETECTOR,
    DETECTOR_COMPARISONS,
    RELIABILITY,
    RISK_COVERAGE,
    TOKENS_SAVED,
    CONFIDENT_ERRORS,
    CLASS_VIEW,
]
