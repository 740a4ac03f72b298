import numpy as np
import pytest
from scipy.stats import binomtest

from beliefprobe.detection.threshold import COVERAGES, choose_threshold


@pytest.mark.parametrize("copies", [1, 8])
def test_the_bound_holds_at_its_confidence(copies):
    """Scores are uniform and true, so the error rate above t is (1 - t) / 2."""
    rng, broken, reached = np.random.default_rng(0), 0, 0
    for _ in range(300):
        scores = rng.random(400)
        correct = rng.random(400) < scores
        rows = np.repeat(np.arange(400), copies)
        found = choose_threshold(scores[rows], correct[rows], rows, 0.3, confidence=0.9)
        broken += (1 - found.threshold) / 2 > found.error_bound
        reached += found.reached
    assert broken <= 30
    assert reached > 250


def test_it_is_clopper_and_pearsons_bound_and_says_what_is_out_of_reach():
    scores, rows = np.linspace(0, 1, 200), np.arange(200)
    found = choose_threshold(scores, rows % 4 > 0, rows, 0.05, 0.95)
    assert not found.reached
    passed = scores >= found.threshold
    exact = binomtest(int((rows[passed] % 4 == 0).sum()), int(passed.sum()), alternative="less")
    assert found.error_bound == pytest.approx(exact.proportion_ci(1 - 0.05 / len(COVERAGES)).high)
    easy = choose_threshold(scores, scores > 0.3, rows, 0.05, 0.95)
    assert (easy.reached, easy.error_rate) == (True, 0)
    assert easy.coverage == pytest.approx(0.6, abs=0.01)
