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
    easy = choose_threshold(0.5 + scores / 2, scores > 0.3, rows, 0.05, 0.95)
    assert (easy.reached, easy.error_rate) == (True, 0)
    assert easy.coverage == pytest.approx(0.6, abs=0.01)


def test_rare_errors_are_flagged_though_letting_all_through_would_meet_the_rate():
    rows = np.arange(3000)
    correct = rows % 16 > 0
    scores = np.where(correct, 0.99, 0.01) + rows * 1e-7
    found = choose_threshold(scores, correct, rows, 0.1, 0.95)
    assert np.array_equal(scores >= found.threshold, correct)
    assert (found.threshold, found.coverage, found.error_rate) == (0.5, correct.mean(), 0)
    assert found.reached


def test_rows_that_are_all_more_likely_wrong_pass_only_if_the_rate_accepts_that():
    rows = np.arange(1000)
    scores, correct = np.full(1000, 0.4), rows % 5 < 2
    found = choose_threshold(scores, correct, rows, 0.1, 0.95)
    assert (found.threshold, found.coverage, found.reached) == (0.5, 0, False)
    assert choose_threshold(scores, correct, rows, 0.7, 0.95).coverage == 1
