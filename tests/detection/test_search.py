import numpy as np
import planted
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import brier_score_loss, roc_auc_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import StandardScaler, normalize

from beliefprobe.detection import curves, search

VIEWS = [(position, layer) for position in ("end", "mean") for layer in range(3)]
TRAIN = 400


def fitted(plant, rows=2400, seed=0):
    """The scorer, and its scores and the labels of rows that it has not seen."""
    rng = np.random.default_rng(seed)
    labels = rng.random(rows) < 0.4
    states = {view: rng.normal(3, 2, (rows, 6)).astype(np.float32) for view in VIEWS}
    plant(states, labels, rng)
    design = planted.cv_split(labels[:TRAIN])
    scorer = search.fit(lambda view: states[view][:TRAIN].copy(), VIEWS, design)
    scores = scorer(np.stack([states[view][TRAIN:] for view in scorer.views], 1))
    return scorer, scores, labels[TRAIN:]


def test_it_combines_the_layers_and_positions_that_hold_the_signal():
    holders = [("end", 0), ("end", 2), ("mean", 1)]

    def plant(states, labels, rng):
        for view in holders:
            states[view][:, 0] += 2 * labels

    scorer, scores, labels = fitted(plant)
    assert set(holders) <= set(scorer.views)
    # One view allows 0.76, and the three together 0.89.
    assert roc_auc_score(labels, scores) > 0.82
    # Both the slope and the offset are estimated from 400 rows.
    assert curves.quality(scores, labels, 0.8)["calibration_error"] < 0.08


def test_it_finds_a_signal_that_no_hyperplane_does():
    def plant(states, labels, rng):
        for view in VIEWS:
            states[view][:, :2] += 5 * rng.choice([-1, 1], (len(labels), 1)) * [1, 1]
            states[view][labels, 1] = 6 - states[view][labels, 1]

    scorer, scores, labels = fitted(plant)
    assert scorer.gamma > 0
    assert roc_auc_score(labels, scores) > 0.9


def test_without_a_signal_it_stays_near_the_base_rate():
    _, scores, labels = fitted(lambda *_: None)
    assert abs(roc_auc_score(labels, scores) - 0.5) < 0.05
    assert curves.quality(scores, labels, 0.8)["brier_skill"] > -0.05


@pytest.mark.parametrize("gamma", [0.0, 2.0])
def test_the_saved_arrays_compute_kernel_ridge_regression(gamma):
    features, labels = planted.activations(150, 20)
    train, design = features[:100], planted.cv_split(labels[:100])
    trial = search.Trial([("end", 0)], gamma, 0.3, labels[:100] + np.linspace(0, 2, 100), 1)
    scores = search._refit(trial, lambda _: train.copy(), design)(features[100:, None])

    scaled = StandardScaler().fit(train).transform(features).astype(float)
    kernel = rbf_kernel(normalize(scaled), gamma=gamma) if gamma else scaled @ scaled.T / 20
    # A large constant in the kernel is a free intercept.
    oracle = KernelRidge(alpha=0.3, kernel="precomputed").fit(
        kernel[:100, :100] + 1e6, labels[:100]
    )
    expected = oracle.predict(kernel[100:, :100] + 1e6)
    assert np.corrcoef(np.log(scores / (1 - scores)), expected)[0, 1] > 0.99999


def test_curves_on_a_case_worked_by_hand():
    scores, correct = np.array([0.95, 0.85, 0.35, 0.15]), np.array([True, False, True, False])
    found = curves.quality(scores, correct, precision=0.9)
    assert found["calibration_error"] == pytest.approx((0.05 + 0.85 + 0.65 + 0.15) / 4)
    assert found["brier_skill"] == pytest.approx(1 - brier_score_loss(correct, scores) / 0.25)
    assert found["recall_at_precision"] == 0.5
    assert curves.risk_coverage(scores, correct).set_index("coverage").risk[0.75] == 1 / 3
    saved = curves.tokens_saved(scores, correct, np.array([10, 10, 20, 60])).set_index("skipped")
    assert saved.loc[0.5, ["tokens_saved", "lost"]].tolist() == [0.8, 0.5]
