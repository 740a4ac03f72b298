import numpy as np
import planted
import pytest
from sklearn.cross_decomposition import PLSRegression
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from xgboost import XGBClassifier

from beliefprobe.config.probe import PROBES
from beliefprobe.core.errors import InputError
from beliefprobe.probes import centroid, estimator, logistic, mlp, pls, svc, words, xgboost
from beliefprobe.probes.base import Training, settings_of

SHAPES = pytest.mark.parametrize("shape", [(160, 300), (400, 20)], ids=["wide", "tall"])
TEST_ROWS = 40


def split(shape, duplicates=False):
    features, labels = planted.activations(*shape)
    if duplicates:
        features[-30:], labels[-30:] = features[50:80], ~labels[50:80]
        features[:, 1] = 3.7
    return features[TEST_ROWS:], labels[TEST_ROWS:], features[:TEST_ROWS]


def training(features, labels):
    return Training(features.copy(), labels, np.arange(len(labels)))


def exact_logistic(strength):
    return LogisticRegression(C=strength, solver="newton-cholesky", tol=1e-10, max_iter=500)


@SHAPES
@pytest.mark.parametrize("duplicates", [False, True])
def test_logistic(shape, duplicates):
    train, labels, test = split(shape, duplicates)
    settings = settings_of({"C": [1e4, *PROBES["logistic"].grid["C"]]})
    found = logistic.score(training(train, labels), test, settings)
    for setting, scores in zip(settings, found, strict=True):
        model = make_pipeline(StandardScaler(), exact_logistic(setting["C"]))
        wanted = model.fit(train.astype(float), labels).decision_function(test.astype(float))
        np.testing.assert_allclose(scores, wanted, atol=2e-3 * max(1, wanted.std()))


def test_a_direction_is_the_normal_in_raw_activation_space():
    train, labels, _ = split((160, 300))
    model = make_pipeline(StandardScaler(), exact_logistic(0.1)).fit(train.astype(float), labels)
    gradient = model.decision_function(np.eye(300)) - model.decision_function(np.zeros((1, 300)))
    found = logistic.fit(training(train, labels), [{"C": 0.1}]).weights[0]
    np.testing.assert_allclose(found, gradient, atol=1e-4)


@SHAPES
def test_pls_and_centroid(shape):
    train, labels, test = split(shape)
    settings = settings_of({"k": [8, 1, 3, 16], "C": [0.1, 1.0]})
    by_logistic = pls.score(training(train, labels), test, settings)
    by_centroid = centroid.score(training(train, labels), test, settings)
    scaler = StandardScaler().fit(train.astype(float))
    train, test = scaler.transform(train.astype(float)), scaler.transform(test.astype(float))
    for index, setting in enumerate(settings):
        space = PLSRegression(setting["k"], scale=False).fit(train, labels)
        known, unknown = space.transform(train), space.transform(test)
        wanted = exact_logistic(setting["C"]).fit(known, labels).decision_function(unknown)
        np.testing.assert_allclose(by_logistic[index], wanted, atol=3e-3)
        nearest = NearestCentroid().fit(known, labels).predict(unknown)
        assert ((by_centroid[index] > 0) == nearest).all()


@pytest.mark.parametrize("name", ["logistic", "pls", "centroid", "svc"])
def test_features_without_information_give_equal_scores_within_a_pair(name):
    features = np.repeat(planted.activations(30, 50)[0], 2, axis=0)
    labels, settings = np.arange(60) % 2 == 0, settings_of(PROBES[name].grid)
    for given in (features, np.ones_like(features)):
        scores = globals()[name].score(training(given, labels), given, settings)
        assert np.isfinite(scores).all()
        np.testing.assert_allclose(scores[:, ::2], scores[:, 1::2], atol=1e-6)


@SHAPES
@pytest.mark.parametrize("precomputed_rows", [10, 1000])
def test_svc(shape, precomputed_rows, monkeypatch):
    monkeypatch.setattr(svc, "MAX_PRECOMPUTED_ROWS", precomputed_rows)
    train, labels, test = split(shape)
    settings = settings_of(PROBES["svc"].grid)
    found = svc.score(training(train, labels), test, settings)
    for setting, scores in zip(settings, found, strict=True):
        model = make_pipeline(StandardScaler(), SVC(**setting)).fit(train, labels)
        np.testing.assert_allclose(scores, model.decision_function(test), atol=5e-3)


def test_xgboost():
    train, labels, test = split((200, 20))
    settings = settings_of({"depth": [2, 3], "rate": [0.2], "trees": [12, 5], "bins": [32]})
    found = xgboost.score(training(train, labels), test, settings)
    for each, scores in zip(settings, found, strict=True):
        model = XGBClassifier(
            n_estimators=each["trees"], max_depth=each["depth"], learning_rate=0.2, max_bin=32
        )
        wanted = model.set_params(n_jobs=1).fit(train, labels).predict(test, output_margin=True)
        np.testing.assert_allclose(scores, wanted, atol=1e-5)


def test_the_mlp_finds_what_no_hyperplane_can_and_repeats():
    features = np.random.default_rng(0).normal(size=(700, 4)).astype(np.float32)
    labels = features[:, 0] * features[:, 1] > 0
    settings = [{"units": 32, "rate": 0.01, "epochs": 30, "patience": 5}]
    fits = [
        mlp.score(training(features[200:], labels[200:]), features[:200], settings) for _ in "ab"
    ]
    linear = logistic.score(training(features[200:], labels[200:]), features[:200], [{"C": 1.0}])
    assert roc_auc_score(labels[:200], fits[0][0]) > 0.97
    assert roc_auc_score(labels[:200], linear[0]) < 0.65
    np.testing.assert_array_equal(*fits)


def test_the_mlp_stops_early_on_whole_groups():
    groups = np.arange(100) // 4
    held = mlp.validation_rows(groups, seed=0)
    assert held.sum() == 20
    assert not set(groups[held]) & set(groups[~held])


def test_a_users_classifier():
    train, labels, test = split((200, 20))
    target = "sklearn.neighbors:KNeighborsClassifier"
    found = estimator.score(target, training(train, labels), test, [{"n_neighbors": 7}])
    model = make_pipeline(StandardScaler(), KNeighborsClassifier(7)).fit(train, labels)
    np.testing.assert_allclose(found[0], model.predict_proba(test)[:, 1])
    with pytest.raises(InputError, match="neighbours"):
        estimator.build(target, {"neighbours": 7}, seed=0)


def test_the_bag_of_words_knows_only_the_training_rows():
    rng = np.random.default_rng(0)
    labels = rng.random(120) < 0.5
    texts = [" ".join(f"w{n}" for n in rng.integers(0, 200 + 200 * y, 8)) for y in labels]
    probe, settings = words.bag_of_words({"all": texts, "empty": [""] * 120})
    found = probe(training(np.arange(40, 120), labels[40:]), np.arange(40), settings)
    for setting, scores in zip(settings[:4], found, strict=False):
        model = make_pipeline(
            TfidfVectorizer(sublinear_tf=True, **words.UNITS[setting["unit"]]),
            LogisticRegression(C=setting["C"], solver="liblinear", tol=1e-8),
        ).fit(texts[40:], labels[40:])
        np.testing.assert_allclose(scores, model.decision_function(texts[:40]), atol=0.02)
    np.testing.assert_allclose(found[4:], found[:4])
