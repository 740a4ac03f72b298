import pytest
from claim_tables import NO, OPEN, YES

from beliefprobe.report.claims.thresholds import above, below, between, exceeds
from beliefprobe.stats.intervals import Estimate


@pytest.mark.parametrize(
    ("low", "high", "verdicts"),
    [
        (0.1, 0.2, [YES, NO, YES, YES]),
        (-0.2, -0.1, [NO, YES, NO, NO]),
        (-0.1, 0.1, [OPEN, OPEN, OPEN, OPEN]),
        (-0.02, 0.02, [OPEN, OPEN, NO, OPEN]),
        (1.1, 1.2, [YES, NO, YES, NO]),
    ],
)
def test_a_verdict_needs_the_whole_interval(low, high, verdicts):
    estimate = Estimate((low + high) / 2, low, high)
    found = [above(estimate), below(estimate), exceeds(estimate), between(estimate, 0, 1)]
    assert [evidence.verdict for evidence in found] == verdicts
    assert {(evidence.value, evidence.low, evidence.high) for evidence in found} == {estimate}
