"""The classifiers and the unsupervised scores, against scikit-learn and scipy."""

import numpy as np
import pytest
from planted import activations
from planted_sets import LABELS, states
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier, LocalOutlierFactor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from beliefprobe.experiments.baselines import classifiers, unsupervised
from beliefprobe.probes.base import Training


def training(features, labels):
    return Training(features.copy(), labels, np.arange(len(labels)))


def test_the_classifiers_are_scikit_learns():
    features, labels = activations(400, 30)
    train, labels, test = features[:200].astype(float), labels[:200], features[200:]
    space = make_pipeline(StandardScaler(), PLSRegression(8, scale=False)).fit(train, labels)
    known, new = space.transform(train), space.transform(test)

    def nearer(metric, options):
        wrong, right = (
            cdist(new, [side.mean(0)], metric, **options(side))[:, 0] ** 2
            for side in (known[~labels], known[labels])
        )
        return wrong - right

    logistic = LogisticRegression(C=0.1, tol=1e-8).fit(known, labels)
    machine = make_pipeline(StandardScaler(), SVC()).fit(known, labels)
    expected = {
        "logistic": logistic.decision_function(new),
        "centroid": nearer("euclidean", lambda _: {}),
        "mahalanobis": nearer("mahalanobis", lambda x: {"VI": np.linalg.inv(np.cov(x.T, ddof=0))}),
        "nearest_neighbours": KNeighborsClassifier(10).fit(known, labels).predict_proba(new)[:, 1],
        "rbf_svm": machine.decision_function(new),
    }
    found = classifiers.score(training(train, labels), test, [{"method": m} for m in expected])
    np.testing.assert_allclose(found, list(expected.values()), atol=0.01)


def test_the_distance_to_a_hull_solves_its_quadratic_program():
    members, points = states()[:15, :4], 2 * states(seed=1)[:4, :4]
    simplex = {"bounds": [(0, 1)] * 15, "constraints": {"type": "eq", "fun": lambda w: w.sum() - 1}}
    for point, found in zip(points, classifiers.distance_to_hull(members, points), strict=True):
        least = minimize(
            lambda w, p=point: np.square(w @ members - p).sum(), np.eye(15)[0], **simplex
        )
        assert found == pytest.approx(np.sqrt(least.fun), abs=1e-3)
    assert classifiers.distance_to_hull(members, members.mean(0, keepdims=True)) == 0


def test_the_unsupervised_scores_are_scikit_learns():
    features = states(width=80) * 0.9 ** np.arange(80)
    train, test = features[:300], features[300:]
    pca = PCA(32, svd_solver="full").fit(train)
    expected = [
        np.linalg.norm(test, axis=1),
        np.linalg.norm(test - pca.inverse_transform(pca.transform(test)), axis=1),
        -LocalOutlierFactor(20, novelty=True).fit(train).score_samples(test),
    ]
    methods = [{"method": name} for name in unsupervised.MEASURES]
    found = unsupervised.score(training(train, LABELS[:300]), test, methods)
    np.testing.assert_allclose(np.abs(found), expected, rtol=1e-2)
