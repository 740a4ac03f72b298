"""How good held-out probabilities are: as probabilities, as a filter, and as a router."""

import numpy as np
import pandas as pd
from scipy.special import betaincinv
from sklearn.metrics import average_precision_score, precision_recall_curve

BINS = 10
STEPS = np.arange(1, 21) / 20


def reliability(scores: np.ndarray, correct: np.ndarray) -> pd.DataFrame:
    """Computes the mean predicted and observed accuracy in bins of equal width."""
    bins = np.minimum(scores * BINS, BINS - 1).astype(int)
    grouped = pd.DataFrame({"predicted": scores, "observed": correct}).groupby(bins)
    table = grouped.mean().assign(n=grouped.size())
    return table.assign(**_interval("observed", table.observed * table.n, table.n))


def risk_coverage(scores: np.ndarray, correct: np.ndarray) -> pd.DataFrame:
    """Computes the error rate among the highest-scoring rows, at each coverage."""
    counts = np.ceil(STEPS * len(scores)).astype(int)
    best_first = np.argsort(-scores, stable=True)
    errors = (~correct)[best_first].cumsum()[counts - 1]
    curve = {"coverage": STEPS, "risk": errors / counts}
    return pd.DataFrame(curve | _interval("risk", errors, counts))


def tokens_saved(scores: np.ndarray, correct: np.ndarray, tokens: np.ndarray) -> pd.DataFrame:
    """Computes the tokens saved, and right answers lost, by skipping low-scoring problems."""
    order, counts = np.argsort(scores, stable=True), np.ceil(STEPS * len(scores)).astype(int)
    saved = tokens[order].cumsum()[counts - 1]
    lost = correct[order].cumsum()[counts - 1]
    curve = {"skipped": STEPS, "tokens_saved": saved / max(1, saved[-1]), "lost": lost / lost[-1]}
    return pd.DataFrame(curve | _interval("lost", lost, lost[-1]))


def quality(scores: np.ndarray, correct: np.ndarray, precision: float) -> dict[str, float]:
    """Computes the calibration error, the Brier skill score, and precision and recall.

    Precision and recall are of the errors, which are what is rare and what is looked for.
    """
    bins, base = reliability(scores, correct), correct.mean()
    precisions, recalls, _ = precision_recall_curve(~correct, -scores)
    return {
        "calibration_error": np.average((bins.predicted - bins.observed).abs(), weights=bins.n),
        "brier_skill": 1 - np.square(scores - correct).mean() / (base * (1 - base)),
        "base_error_rate": 1 - base,
        "pr_auc": average_precision_score(~correct, -scores),
        "precision": precision,
        "recall_at_precision": recalls[precisions >= precision].max(),
    }


def _interval(name: str, hits: np.ndarray, size: np.ndarray) -> dict[str, np.ndarray]:
    """Jeffreys' 95% interval of a share."""
    low, high = (betaincinv(hits + 0.5, size - hits + 0.5, q) for q in (0.025, 0.975))
    return {f"{name}_low": low, f"{name}_high": high}
