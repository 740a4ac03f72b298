from itertools import product

import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.stats import binomtest, chi2

from beliefprobe.stats.paired import PairedChange, sign_flip_test


def counted(gains, losses, size):
    problems = np.arange(size)
    return PairedChange.of(problems < losses, problems >= size - gains, problems)


def drawn(rng, gain, loss, size):
    return counted(*rng.multinomial(size, [gain, loss, 1 - gain - loss])[:2], size)


@pytest.mark.parametrize(("gains", "losses"), [(6, 0), (3, 11), (7, 7), (40, 22)])
def test_the_p_value_is_mcnemars_exact_one(gains, losses):
    wanted = binomtest(gains, gains + losses).pvalue
    assert counted(gains, losses, 100).p_value == pytest.approx(wanted)


def test_groups_flip_as_wholes():
    sums = np.array([3, -1, 2, 0, 4, 1, -2])
    flipped = np.array(list(product([-1, 1], repeat=len(sums)))) @ sums
    assert sign_flip_test(sums) == pytest.approx(np.mean(abs(flipped) >= abs(sums.sum())))


@pytest.mark.parametrize(("gains", "losses", "size"), [(9, 2, 60), (1, 14, 40), (5, 5, 200)])
def test_the_interval_ends_where_pearsons_statistic_is_critical(gains, losses, size):
    counts = np.array([gains, losses, size - gains - losses])
    for end in counted(gains, losses, size).interval()[1:]:

        def cells(loss, end=end):
            return np.array([loss + end, loss, 1 - 2 * loss - end])

        bounds, options = (max(0, -end), (1 - end) / 2), {"xatol": 1e-10}
        best = minimize_scalar(lambda x: -counts @ np.log(cells(x)), bounds=bounds, options=options)
        expected = size * cells(best.x)
        assert ((counts - expected) ** 2 / expected).sum() == pytest.approx(chi2.ppf(0.95, 1), 1e-4)


def test_the_interval_holds_at_the_extremes():
    assert counted(10, 0, 10).interval().high == 1
    assert counted(0, 10, 10).interval().low == -1
    critical = chi2.ppf(0.95, 1)
    assert counted(0, 0, 20).interval().high == pytest.approx(critical / (20 + critical))


@pytest.mark.parametrize(("gain", "loss", "size"), [(0.05, 0, 80), (0.1, 0.05, 600)])
def test_a_change_at_the_margin_is_covered_and_seldom_called_equivalent(gain, loss, size):
    rng = np.random.default_rng(0)
    changes = [drawn(rng, gain, loss, size) for _ in range(400)]
    _, lows, highs = np.transpose([each.interval() for each in changes])
    assert np.mean((lows < 0.05) & (highs > 0.05)) > 0.93
    equivalent = [each.p_equivalence(0.05) < 0.025 for each in changes]
    assert equivalent == list((lows > -0.05) & (highs < 0.05))
    assert np.mean(equivalent) < 0.05


@pytest.mark.parametrize("churn", [0, 40])
def test_the_detectable_change_is_found_about_four_times_in_five(churn):
    rng, change = np.random.default_rng(0), counted(churn, churn, 300).detectable()
    loss = max(0, churn / 300 - change / 2)
    found = [drawn(rng, loss + change, loss, 300).p_value < 0.05 for _ in range(400)]
    assert 0.75 < np.mean(found) < 0.92


def test_copies_of_a_problem_add_no_evidence():
    before, after = np.random.default_rng(0).random((2, 40)) < [[0.4], [0.6]]
    once = PairedChange.of(before, after, np.arange(40))
    copied = PairedChange.of(*(each.repeat(5) for each in (before, after, np.arange(40))))
    assert copied.p_value == pytest.approx(once.p_value)
    assert copied.interval() == pytest.approx(once.interval())
