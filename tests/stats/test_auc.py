import numpy as np
import planted
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm
from sklearn.metrics import roc_auc_score

from beliefprobe.probes import centroid
from beliefprobe.probes.nested import validate
from beliefprobe.stats.auc import auc
from beliefprobe.stats.multiple import holm


@given(st.lists(st.tuples(st.integers(0, 4), st.booleans()), max_size=30))
def test_auc_equals_scikit_learns_with_ties(pairs):
    scores, labels = map(np.array, zip(*pairs, (1, True), (2, False), strict=True))
    assert auc(scores, labels) == pytest.approx(roc_auc_score(labels, scores))


def test_perfect_separation_still_has_a_lower_bound_below_one():
    labels = np.arange(40) % 2 == 0
    interval = planted.cv_split(labels).auc(labels * 1.0).interval()
    assert 0.7 < interval.low < 0.95
    assert interval.high == pytest.approx(1)


def test_intervals_cover_a_planted_auc_and_paired_tests_hold_their_level():
    rng, truth = np.random.default_rng(0), norm.cdf(1 / np.sqrt(2))
    covered, false_alarms, detections = [], [], []
    for _ in range(200):
        labels = rng.random(300) < 0.5
        design = planted.cv_split(labels)
        features = rng.normal(size=(3, 300, 2)) + np.multiply.outer(
            [1, 1, 0], np.outer(labels, [1, 0])
        )
        first, equal, empty = (
            design.auc(validate(centroid.score, [{"k": 1}], x, design).scores) for x in features
        )
        covered.append(first.interval().low <= truth <= first.interval().high)
        false_alarms.append(first.p_value_against(equal) < 0.05)
        detections.append(first.p_value_against(empty) < 0.05)
    assert np.mean(covered) >= 0.95
    assert np.mean(false_alarms) <= 0.05
    assert np.mean(detections) > 0.9


def test_holm():
    np.testing.assert_allclose(holm([0.01, 0.04, 0.03, 0.005, 0.9]), [0.04, 0.09, 0.09, 0.025, 0.9])
