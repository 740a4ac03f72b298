import numpy as np
import planted
import pytest
import torch
from concept_erasure import LeaceEraser
from sklearn.cross_decomposition import PLSRegression
from sklearn.preprocessing import StandardScaler

from beliefprobe.experiments.erasure.maps import fit_eraser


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
