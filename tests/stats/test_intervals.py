import numpy as np
import pytest
from scipy import stats

from beliefprobe.stats.intervals import cross_validated_interval, jackknife, mean_interval

SAMPLES = np.random.default_rng(0).normal(size=5)


def test_the_interval_of_a_mean_is_scipys():
    expected = stats.ttest_1samp(SAMPLES, 0).confidence_interval()
    assert mean_interval(SAMPLES) == pytest.approx((SAMPLES.mean(), *expected))


def test_the_jackknife_of_a_mean_is_students_interval():
    replicates = [np.delete(SAMPLES, row).mean() for row in range(len(SAMPLES))]
    assert jackknife(SAMPLES.mean(), replicates) == pytest.approx(mean_interval(SAMPLES))


def test_the_interval_over_folds_is_the_corrected_resampled_t_interval():
    test_rows, training_rows = 20, 80
    error = np.sqrt((1 / 5 + test_rows / training_rows) * SAMPLES.var(ddof=1))
    expected = stats.t.interval(0.95, 4, SAMPLES.mean(), error)
    assert cross_validated_interval(SAMPLES)[1:] == pytest.approx(expected)


def test_one_fold_has_a_value_and_no_bounds():
    assert cross_validated_interval([2]) == pytest.approx((2, np.nan, np.nan), nan_ok=True)
