"""The least score at which an answer is let through, set by a binomial bound on its errors."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Bool, Float, Int
from scipy.special import betaincinv

COVERAGES = (1.0, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1)
EVEN_ODDS = 0.5


@dataclass(frozen=True)
class Threshold:
    """A threshold on the score, and what held-out rows show of the answers that pass it."""

    threshold: float
    coverage: float
    """The share of rows at or above it."""
    error_rate: float
    """Seen among those."""
    error_bound: float
    reached: bool
    """If not, this is the threshold with the lowest bound."""

    @classmethod
    def passing_none(cls, threshold: float) -> "Threshold":
        """Describes a threshold that no held-out row reaches, so that nothing bounds its errors."""
        return cls(threshold, coverage=0.0, error_rate=0.0, error_bound=1.0, reached=False)


def choose_threshold(
    scores: Float[np.ndarray, " row"],
    correct: Bool[np.ndarray, " row"],
    groups: Int[np.ndarray, " row"],
    error_rate: float,
    confidence: float,
) -> Threshold:
    """Chooses from held-out scores. The candidates share the risk, so every bound holds at once.

    Where errors are rare, letting every row through would meet `error_rate`. So no candidate lies
    below even odds, unless `error_rate` itself accepts worse.
    """
    risk, candidates = (1 - confidence) / len(COVERAGES), []
    floor = min(EVEN_ODDS, 1 - error_rate)
    if not (scores >= floor).any():
        return Threshold.passing_none(floor)
    for coverage in COVERAGES:
        level = max(floor, float(np.quantile(scores, 1 - coverage, method="lower")))
        wrong = ~correct[scores >= level]
        bound = _upper_bound(wrong, groups[scores >= level], risk)
        seen = len(wrong) / len(scores), float(wrong.mean())
        candidates.append(Threshold(level, *seen, bound, bound <= error_rate))
    reached = (candidate for candidate in candidates if candidate.reached)
    return next(reached, min(candidates, key=lambda candidate: candidate.error_bound))


def _upper_bound(wrong: np.ndarray, groups: np.ndarray, risk: float) -> float:
    """Clopper and Pearson's, with counts deflated where rows of one group fail together."""
    sizes, errors = np.bincount(groups), np.bincount(groups, wrong)
    # Few errors cannot show that a group's rows are independent, so one whole group is added.
    typical = sizes @ sizes / sizes.sum()
    rate = wrong.mean()
    grouped = np.square(errors - rate * sizes).sum() + typical**2
    inflation = max(1, grouped / (len(wrong) * rate * (1 - rate) + typical))
    failures, successes = wrong.sum() / inflation, (~wrong).sum() / inflation
    return float(betaincinv(failures + 1, successes, 1 - risk)) if successes else 1.0
