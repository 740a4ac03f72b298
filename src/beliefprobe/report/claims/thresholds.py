"""Verdicts on whether an estimate's 95% interval lies above or below a threshold."""

from dataclasses import replace

from beliefprobe.report.claims.evidence import Evidence
from beliefprobe.stats.auc import CHANCE
from beliefprobe.stats.intervals import Estimate
from beliefprobe.stats.verdicts import MARGIN, p_above, p_below

NO_SIGNAL = "the probe does not beat chance"


def above(estimate: Estimate, threshold: float = 0) -> Evidence:
    """Judges the claim that an estimate lies above the threshold."""
    if estimate.low > threshold:
        evidence = Evidence("supported", p_value=p_above(estimate, threshold))
    elif estimate.high < threshold:
        evidence = Evidence("contradicted", p_value=p_below(estimate, threshold))
    else:
        evidence = Evidence("inconclusive")
    return evidence.showing(estimate, threshold)


def below(estimate: Estimate, threshold: float = 0) -> Evidence:
    """Judges the claim that an estimate lies below the threshold."""
    return above(negated(estimate), -threshold).showing(estimate, threshold)


def between(estimate: Estimate, lower: float, upper: float) -> Evidence:
    """Judges the claim that an estimate lies between two thresholds, by the side that decides.

    The interval is two-sided already, so the two tests need no further correction.
    """
    sides = [above(estimate, lower), below(estimate, upper)]
    for verdict in ("contradicted", "inconclusive"):
        for side in sides:
            if side.verdict == verdict:
                return side
    return max(sides, key=lambda side: side.p_value)


def exceeds(estimate: Estimate, threshold: float = 0) -> Evidence:
    """Judges as `above` does, but an excess shown to be less than the margin contradicts too."""
    evidence = above(estimate, threshold)
    if evidence.verdict == "inconclusive" and estimate.high < threshold + MARGIN:
        p_value = p_below(estimate, threshold + MARGIN)
        evidence = replace(evidence, verdict="contradicted", p_value=p_value)
        return evidence.noting("no more than the margin")
    return evidence


def given_signal(evidence: Evidence, auc_low: float) -> Evidence:
    """Drops a verdict unless an AUC beats chance, since without a signal all methods are alike."""
    return evidence if auc_low > CHANCE else evidence.undecided(NO_SIGNAL)


def negated(estimate: Estimate) -> Estimate:
    """Returns a difference taken the other way round."""
    return Estimate(-estimate.value, -estimate.high, -estimate.low)
