import numpy as np
import planted
import pytest
import torch
from concept_erasure import LeaceEraser
from sklearn.cross_decomposition import PLSRegression
from sklearn.preprocessing import StandardScaler

from beliefprobe.experiments.erasure.erase import erasure_table
from beliefprobe.experiments.erasure.maps import fit_eraser
from beliefprobe.experiments.erasure.splits import Refitting


def erased(kind, features, labels):
    return fit_eraser(kind, features, labels, np.random.default_rng(0))(features)


def test_pls_erasure_removes_scikit_learns_first_component():
    features, labels = planted.activations(200, 12)
    scaler = StandardScaler().fit(features.astype(float))
    standard = scaler.transform(features.astype(float))
    top = PLSRegression(1).fit(standard, labels).x_weights_
    wanted = scaler.inverse_transform(standard - standard @ top @ top.T)
    np.testing.assert_allclose(erased("pls", features, labels), wanted, atol=1e-6)


def library_leace(features, labels):
    return LeaceEraser.fit(torch.tensor(features).double(), torch.tensor(labels).double())


@pytest.mark.parametrize(("rows", "width"), [(400, 6), (50, 50), (30, 80)])
@pytest.mark.parametrize("largest_scale", [1, 1000])
def test_leace_equals_concept_erasure_with_its_defaults(rows, width, largest_scale):
    features, labels = planted.activations(rows, width)
    features[:, 0] *= largest_scale
    ours = fit_eraser("leace", features, labels, np.random.default_rng(0))
    # A running model also has states far from those that the map was fitted on.
    states = np.vstack([features, np.random.default_rng(1).normal(0, 30, features.shape)])
    wanted = library_leace(features, labels)(torch.tensor(states)).numpy()
    np.testing.assert_allclose(ours(states), wanted, rtol=1e-6, atol=1e-6)
    assert abs(wanted - states).max() > 0.1


def test_leace_leaves_a_faint_trace_of_the_label_as_concept_erasure_does():
    features, labels = planted.activations(400, 6)
    faint = 0.999 * erased("leace", features, labels) + 0.001 * features
    assert (library_leace(faint, labels)(torch.tensor(faint)).numpy() == faint).all()
    assert (erased("leace", faint, labels) == faint).all()


def test_leace_leaves_states_that_are_all_alike():
    features, labels = np.full((20, 30), 0.1, np.float32), np.arange(20) < 7
    assert (erased("leace", features, labels) == features).all()


@pytest.mark.parametrize("kind", ["pls", "leace"])
def test_erasure_equalises_class_means_and_spares_a_constant_feature(kind):
    features, labels = planted.activations(60, 80)
    features[:, 5] = 3
    after = erased(kind, features, labels)
    np.testing.assert_allclose(after[labels].mean(0), after[~labels].mean(0), atol=1e-6)
    assert (after[:, 5] == 3).all()


def refitting(features, labels):
    design = planted.cv_split(labels)
    return Refitting(design, dict.fromkeys(design.judged_folds, features), seed=0)


def table_of(features, labels, margin=0.1):
    table = erasure_table(refitting(features, labels), draws=2, margin=margin)
    return table.set_index(["splits", "eraser", "probe"])


def test_one_planted_direction_is_supported_and_the_same_rows_give_one_half():
    rng = np.random.default_rng(0)
    features, labels = rng.normal(size=(1000, 8)), rng.random(1000) < 0.5
    table = table_of(features + 0.6 * labels[:, None], labels)
    assert table.verdict["three_splits", "leace", "logistic"] == "supported"
    assert table.auc["three_splits", "random", "logistic"] > 0.8
    assert table.auc["same_rows", "pls", "logistic"] == 0.5
    assert table.verdict["same_rows", "pls", "logistic"] == "explained_by_control"


def test_signal_beside_the_direction_contradicts_the_claim():
    rng = np.random.default_rng(0)
    features, labels = rng.normal(size=(400, 6)), rng.random(400) < 0.5
    features[labels] = features[labels] * [1, 3, 3, 3, 1, 1] + [1.5, 0, 0, 0, 0, 0]
    assert table_of(features, labels).verdict["three_splits", "leace", "svc"] == "contradicted"


def test_erasing_where_there_is_no_signal_supports_nothing():
    table = table_of(*planted.activations(200, 10, shift=0), margin=0.5)
    assert not {"supported", "contradicted"} & set(table.verdict)


def test_planted_data_matches_the_auc_and_the_covariance():
    features, labels = planted.activations(500, 10)
    fake = refitting(features, labels).planted(draw=0, auc=0.7)
    reached = fake.aucs("three_splits", "none", ["logistic"])["logistic"].value
    assert reached == pytest.approx(0.7, abs=0.02)

    def scatter(rows, correct):
        return np.cov(np.vstack([rows[c] - rows[c].mean(0) for c in (correct, ~correct)]).T)

    real, copy = scatter(features, labels), scatter(fake.features[0], fake.split.correct)
    assert np.linalg.norm(copy - real) < 0.03 * np.linalg.norm(real)
