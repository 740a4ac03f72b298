"""Each estimator on data where the answer is known, or against a plain way to compute it."""

from itertools import permutations

import numpy as np
import pytest
from sklearn.datasets import make_swiss_roll
from sklearn.decomposition import PCA

from beliefprobe.geometry import spectrum
from beliefprobe.geometry.cka import between_classes, cka
from beliefprobe.geometry.curvature import flat_ratio, geodesic_ratio
from beliefprobe.geometry.gram import gaussian_twin, gram_of, random_rotation, without_repeats
from beliefprobe.geometry.intrinsic import intrinsic_dimension
from beliefprobe.geometry.subspaces import principal_subspace, random_subspace
from beliefprobe.geometry.switch import find_switch


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def ratio_of(variances):
    return variances.sum() ** 2 / (variances**2).sum()


def test_corrected_ratio_recovers_a_spectrum_from_fewer_rows_than_dimensions(rng):
    variances = np.arange(1, 501) ** -0.6
    grams = [gram_of(7 + rng.normal(size=(60, 500)) * variances**0.5) for _ in range(200)]
    value, low, high = np.transpose([spectrum.corrected_ratio(gram) for gram in grams])
    truth = ratio_of(variances)
    assert np.median(value) == pytest.approx(truth, rel=0.03)
    assert 0.9 <= np.mean((low < truth) & (truth < high)) <= 0.995
    plain, resampled, _ = spectrum.plain_ratio(grams[0], rng)
    assert resampled < plain < truth / 3


def test_corrected_ratio_and_its_jackknife_equal_sums_over_four_distinct_rows(rng):
    def by_hand(points):
        a, b, c, d = points[np.transpose(list(permutations(range(len(points)), 4)))]
        first, second = a - b, c - d
        norms = np.vecdot(first, first) * np.vecdot(second, second)
        return np.log(norms.mean() / (np.vecdot(first, second) ** 2).mean())

    points = rng.normal(size=(8, 5))
    replicates = [by_hand(np.delete(points, row, 0)) for row in range(8)]
    reach = 2.364624 * np.sqrt(7 * np.var(replicates))
    expected = np.exp(by_hand(points) + np.array([0, -reach, reach]))
    assert spectrum.corrected_ratio(gram_of(points)) == pytest.approx(expected, rel=1e-5)


def test_plain_spectrum_equals_pca(rng):
    points = 3 + rng.normal(size=(40, 90)) / np.arange(1, 91)
    pca, gram = PCA().fit(points), gram_of(points)
    shares = spectrum.cumulative_variance(gram)
    assert shares == pytest.approx(pca.explained_variance_ratio_.cumsum())
    assert spectrum.components_needed(shares) == PCA(0.9).fit(points).n_components_
    plain, mean, deviation = spectrum.plain_ratio(gram, rng)
    assert plain == pytest.approx(ratio_of(pca.explained_variance_))
    resamples = [PCA().fit(rng.choice(points, 40)).explained_variance_ for _ in range(200)]
    resampled = list(map(ratio_of, resamples))
    assert mean == pytest.approx(np.mean(resampled), rel=0.06)
    assert deviation == pytest.approx(np.std(resampled), rel=0.3)


def test_shuffled_features_lose_their_low_rank(rng):
    points = rng.normal(size=(200, 1)) * np.ones(30)
    assert spectrum.corrected_ratio(gram_of(points)).value == pytest.approx(1)
    null = spectrum.corrected_ratio(gram_of(spectrum.uncorrelated(points, rng)))
    assert null.low < 30 < null.high


@pytest.mark.parametrize("dimension", [2, 5])
def test_intrinsic_dimension_of_a_sphere(rng, dimension):
    points = rng.normal(size=(800, dimension + 1))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    gram = gram_of(points @ random_subspace(dimension + 1, 50, rng).axes)
    found = intrinsic_dimension(gram, rng)
    null = intrinsic_dimension(gaussian_twin(gram, random_rotation(800, rng)), rng)
    assert found.value == pytest.approx(dimension, rel=0.08)
    assert found.low < found.value < found.high < null.low


def test_gaussian_data_has_its_twins_dimension_with_fewer_rows_than_features(rng):
    gram = gram_of(rng.normal(size=(200, 600)))
    twin = gaussian_twin(gram, random_rotation(200, rng))
    assert np.linalg.eigvalsh(twin) == pytest.approx(np.linalg.eigvalsh(gram), abs=1e-8)
    assert twin.sum(1) == pytest.approx(0, abs=1e-8)
    found, null = intrinsic_dimension(gram, rng), intrinsic_dimension(twin, rng)
    assert found.low < null.value < found.high


def test_states_that_differ_by_rounding_count_once(rng):
    points = rng.normal(size=(30, 20))
    assert len(without_repeats(gram_of(np.vstack([points, points * (1 + 1e-7)])))) == 30
    assert not gram_of(points[0] * (1 + 1e-7 * points)).any()


def test_a_swiss_roll_is_curved_and_a_gaussian_is_not(rng):
    roll = gram_of(make_swiss_roll(800, random_state=0)[0])
    ratio, joined = geodesic_ratio(roll)
    assert joined == 1
    assert ratio > 1.5 * flat_ratio(roll, rng)
    flat = gram_of(rng.normal(size=(400, 8)))
    assert geodesic_ratio(flat)[0] > 1.3
    assert geodesic_ratio(flat)[0] == pytest.approx(flat_ratio(flat, rng), abs=0.02)


def test_geodesics_stay_within_separate_clusters(rng):
    line = rng.random((100, 1)) + 50 * (np.arange(100) % 2)[:, None]
    assert geodesic_ratio(gram_of(line)) == pytest.approx((1, 49 / 99), abs=1e-4)


def test_cka_of_a_rotation_is_one_and_others_follow_the_definitions(rng):
    first = rng.normal(size=(60, 20)) / np.arange(1, 21)
    layers = [first, 3 * first @ random_subspace(20, 20, rng).axes + 1, np.tanh(5 * first)]
    grams, rows = np.array([each @ each.T for each in layers]), np.arange(60)
    plain, debiased = cka(grams, rows, rows)
    assert (plain[0, 1], debiased[0, 1]) == pytest.approx((1, 1))

    def biased(k, m):
        centring = np.eye(60) - 1 / 60
        return np.trace(k @ centring @ m @ centring)

    def unbiased(k, m):
        k, m = k - np.diag(k.diagonal()), m - np.diag(m.diagonal())
        return np.trace(k @ m) + k.sum() * m.sum() / (59 * 58) - 2 * (k @ m).sum() / 58

    for found, hsic in ((plain, biased), (debiased, unbiased)):
        k, m = grams[0], grams[2]
        assert found[0, 2] == pytest.approx(hsic(k, m) / np.sqrt(hsic(k, k) * hsic(m, m)))


def test_cka_between_classes_is_that_of_shuffled_classes(rng):
    labels = np.arange(200) % 2 == 0
    points = rng.normal(size=(200, 50))
    between, null = between_classes(gram_of(points)[None], labels, rng)
    (plain, debiased), low, high = between.value.ravel(), null.low.ravel(), null.high.ravel()
    assert 0.2 < low[0] < plain < high[0]
    assert debiased == pytest.approx(0, abs=0.02)


def test_fit_is_the_share_of_a_state_within_the_subspace(rng):
    axes = np.eye(40)
    centred = principal_subspace(5 * axes[3] + rng.normal(size=(300, 3)) @ axes[:3])
    states = np.array([axes[0], axes[3], axes[9], axes[1] + axes[9]])
    assert centred.uncentred().share_of(states) == pytest.approx([1, 1, 0, 0.5])
    assert centred.share_of(centred.origin + states) == pytest.approx([1, 0, 0, 0.5])
    random = random_subspace(10, 40, rng).share_of(rng.normal(size=(500, 40)))
    assert random.mean() == pytest.approx(0.25, abs=0.02)


def test_noise_gives_no_switch_and_neither_does_one_odd_token(rng):
    assert sum(find_switch(rng.normal(size=(30, 20))).found for _ in range(100)) <= 2
    lead = rng.normal(0.2, 0.1, size=(30, 20))
    lead[:, 9] = -5
    assert not find_switch(lead).found


def test_a_step_is_sharp_and_a_drift_is_not(rng):
    noise, tokens = rng.normal(0, 0.05, size=(40, 20)), np.arange(20)
    noise[:15, 12:] = np.nan
    step, drift = (find_switch(noise + each) for each in ((tokens >= 6) - 0.5, tokens / 19 - 0.5))
    assert (step.found, step.token) == (True, 6)
    assert step.sharpness == pytest.approx(1, abs=0.05)
    assert drift.sharpness < 0.2
    assert find_switch(noise[:5]) is None
