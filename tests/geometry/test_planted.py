import numpy as np
import planted
import pytest
from scipy.stats import norm

from beliefprobe.geometry.planted import plant_direction, size_for_auc


def test_new_classes_are_one_shift_apart_and_the_old_ones_coincide_without_it():
    points, labels = planted.activations(200, 6)
    new_labels = np.random.default_rng(1).permutation(labels)
    difference = points[labels].mean(0) - points[~labels].mean(0)
    level, shifted = (plant_direction(points, labels, new_labels, size) for size in (0, 1.5))
    np.testing.assert_allclose(level[labels].mean(0), level[~labels].mean(0), atol=1e-4)
    np.testing.assert_allclose(np.cov(level[labels].T), np.cov(points[labels].T), atol=1e-4)
    np.testing.assert_allclose(shifted - level, np.outer(new_labels, 1.5 * difference), atol=1e-4)


@pytest.mark.parametrize(("target", "size"), [(0.9, norm.ppf(0.9)), (0.4, 0), (1, 2)])
def test_the_size_gives_the_auc_or_is_an_end_of_its_range(target, size):
    assert size_for_auc(norm.cdf, target, 2) == pytest.approx(size, abs=0.01)
