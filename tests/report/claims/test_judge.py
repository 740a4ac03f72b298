from claim_tables import NO, OPEN, YES, table

from beliefprobe.report.claims.base import Claim, Precondition
from beliefprobe.report.claims.judge import judge
from beliefprobe.report.claims.thresholds import above
from beliefprobe.stats.intervals import Estimate

CLEAR, BARELY = Estimate(1, 0.9, 1.1), Estimate(1, 0.05, 1.95)
UNCLEAR, NEGATIVE = Estimate(0, -1, 1), Estimate(-1, -1.1, -0.9)
FIRST = Precondition("T0", "the first does not hold")


def judged(*estimates, requires=None):
    """Judges a claim that each estimate is above 0. All but the first take `requires`."""
    claims = [
        Claim(
            id=f"T{number}",
            says="",
            rule="",
            judge=lambda *_, estimate=estimate: above(estimate),
            requires=requires if number else None,
        )
        for number, estimate in enumerate(estimates)
    ]
    tables = {"toy": table({"model": "m", "dataset": "d"})}
    return judge(tables, [(["toy"], claim) for claim in claims], [])


def test_verdicts_are_corrected_for_their_number():
    assert judged(CLEAR, BARELY).verdict.tolist() == [YES, YES]
    assert judged(CLEAR, BARELY, UNCLEAR).verdict.tolist() == [YES, OPEN, OPEN]


def test_a_claim_is_supported_only_if_its_precondition_is():
    assert judged(UNCLEAR, CLEAR).verdict.tolist() == [OPEN, YES]
    assert judged(CLEAR, CLEAR, requires=FIRST).verdict.tolist() == [YES, YES]
    claims = judged(UNCLEAR, CLEAR, NEGATIVE, requires=FIRST)
    assert claims.verdict.tolist() == [OPEN, OPEN, NO]
    assert claims.note[1] == FIRST.reason


def test_a_precondition_counts_after_the_correction():
    assert judged(BARELY, CLEAR, UNCLEAR, requires=FIRST).verdict.tolist() == [OPEN] * 3
