"""Classifiers, outputs, few labels and paraphrases: on planted states, and to their verdicts."""

import numpy as np
import pandas as pd
import pytest
from planted import activations
from planted_sets import LABELS, ROWS, WIDTH, states, telling, verdict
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
from beliefprobe.experiments.baselines.few_labels import few_labels, on_few
from beliefprobe.experiments.baselines.outputs import read_outputs
from beliefprobe.experiments.baselines.paraphrases import paraphrases
from beliefprobe.experiments.baselines.rivals import rivals
from beliefprobe.probes.base import Training

NO_OUTPUTS = pd.DataFrame(index=range(ROWS))
NOISE = np.random.default_rng(9).normal(size=(ROWS, 2))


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
    for point, found in zip(points, classifiers.to_hull(members, points), strict=True):
        least = minimize(
            lambda w, p=point: np.square(w @ members - p).sum(), np.eye(15)[0], **simplex
        )
        assert found == pytest.approx(np.sqrt(least.fun), abs=1e-3)
    assert classifiers.to_hull(members, members.mean(0, keepdims=True)) == 0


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


def compared(work, features, outputs=NO_OUTPUTS, **options):
    readout = work.readout(features, **options)
    return {"baselines": rivals(readout, readout, outputs)}


def test_a_mean_shift_supports_the_paper(work):
    outputs = pd.DataFrame(NOISE, columns=["p_true", "semantic_entropy"])
    tables = compared(work, states(3) - [1.5, *[0] * (WIDTH - 1)], outputs)
    for claim in ("output_baselines", "semantic_entropy", "unsupervised", "centroid", "nonlinear"):
        assert verdict(f"B2.{claim}", tables) == "supported"


def test_a_difference_of_spread_and_good_outputs_contradict_it(work):
    outputs = pd.DataFrame({"p_true": NOISE[:, 0], "token_entropy": NOISE[:, 1] + 9 * LABELS})
    outputs["semantic_entropy"] = outputs.token_entropy.where(np.arange(ROWS) < 300)
    tables = compared(
        work,
        states(2.5) * np.where(LABELS, 3, 1)[:, None] - 5 * np.eye(WIDTH)[0] * LABELS[:, None],
        outputs,
    )
    for claim in ("output_baselines", "semantic_entropy", "unsupervised", "nonlinear"):
        assert verdict(f"B2.{claim}", tables) == "contradicted"
    assert tables["baselines"].set_index("method").n["semantic_entropy"] == 300


def test_the_centroid_loses_where_noise_lies_along_the_shift(work):
    features = states(2)
    features[:, :6] += 6 * NOISE[:, :1]
    assert verdict("B2.centroid", compared(work, features)) == "contradicted"


def test_words_that_give_the_label_explain_the_lead(work):
    tables = compared(work, states(), pd.DataFrame({"p_true": NOISE[:, 0]}), response=telling())
    assert verdict("B2.output_baselines", tables) == "explained_by_control"


def test_nothing_is_supported_without_a_signal(work):
    outputs = pd.DataFrame(NOISE, columns=["p_true", "semantic_entropy"])
    tables = compared(work, states(0), outputs)
    tables["few_labels"] = few_labels(work.readout(states(0)), [25], 2, 0)
    claims = ["output_baselines", "semantic_entropy", "unsupervised", "centroid", "nonlinear"]
    for claim in ["B9.few_labels", *(f"B2.{name}" for name in claims)]:
        assert verdict(claim, tables) != "supported"


def test_the_layer_is_searched_for_where_the_probe_made_no_choice(work):
    layers = states(), states(0, seed=1)
    assert set(work.readout(*layers).layers.values()) == {1}
    assert set(work.readout(*layers, choices=False).layers.values()) == {0}


def test_a_combined_set_finds_its_members_outputs_by_id(tmp_path):
    saved = {"id": ["1", "0"], "log_likelihood": [-1, -2], "entropy": [3, 4], "true_log_odds": 0}
    pd.DataFrame(saved).to_parquet(tmp_path / "confidence.parquet")
    found = read_outputs(pd.DataFrame({"id": ["a/0", "b/0", "a/1"]}), {"a/": tmp_path}, {})
    np.testing.assert_array_equal(found.token_entropy, [-4, np.nan, -3])


def test_a_few_label_fit_sees_those_labels_alone():
    seen = []

    def spy(few, test, setting):
        seen.append(few)
        return np.zeros((1, len(test)))

    rare, trials = np.arange(ROWS) % 10 == 0, [{"labels": 25, "seed": [0, n]} for n in range(2)]
    on_few(spy, [{}])(training(np.arange(ROWS), rare), np.arange(3), trials)
    assert [len(set(each.features)) for each in seen] == [25, 25]
    assert {each.labels.sum() for each in seen} <= {12, 13}
    assert set(seen[0].features) != set(seen[1].features)


def test_few_labels_suffice_only_for_a_plain_signal(work):
    def curve(features, draws=2, **options):
        return {"few_labels": few_labels(work.readout(features, **options), [25, 900], draws, 0)}

    plain = curve(states())
    assert plain["few_labels"].labels.unique().tolist() == [25, 320]
    assert verdict("B9.few_labels", plain) == "supported"
    assert verdict("B9.few_labels", curve(states(), response=telling())) == "explained_by_control"
    labels = np.arange(3000) % 2 == 0
    faint = curve(states(0.55, labels=labels, width=150), draws=4, labels=labels)
    assert verdict("B9.few_labels", faint) == "contradicted"


def reworded(work, keep, jitter, **options):
    """Each paraphrase keeps a share of its answer's state, and gets noise of its own."""
    readout, rng = work.readout(states(3), **options), np.random.default_rng(1)
    others = keep * readout.read(0).repeat(2, 0) + jitter * rng.normal(size=(2 * ROWS, WIDTH))
    saved = {"rows": np.arange(ROWS), "layers": np.array([0]), "states": others[None]}
    return {"paraphrases": paraphrases(readout, saved, ["So {response}", "Well, {response}"], 0)}


def test_paraphrases_that_keep_the_state_support_the_paper(work):
    tables = reworded(work, keep=1, jitter=0.2)
    # Two of three wordings have the jitter; the shifted feature has variance 1 + 1.5².
    within = 0.2**2 * 4 / 9 * (WIDTH - 1 + 1 / 3.25) / (1 + 0.2**2 * 2 / 3)
    assert tables["paraphrases"].ratio[0] == pytest.approx(9 / 3.25 / within, rel=0.15)
    assert verdict("B3.paraphrase_ratio", tables) == "supported"
    assert verdict("B3.paraphrase_auc", tables) == "supported"
    by_words = reworded(work, keep=1, jitter=0.2, response=telling())
    assert verdict("B3.paraphrase_auc", by_words) == "explained_by_control"


def test_paraphrases_that_lose_the_state_contradict_it(work):
    tables = reworded(work, keep=-0.2, jitter=1)
    assert verdict("B3.paraphrase_ratio", tables) == "contradicted"
    assert verdict("B3.paraphrase_auc", tables) == "contradicted"


@pytest.mark.parametrize(
    ("over_length", "over_words", "expected"),
    [(0.3, 0.1, "supported"), (0.3, 0, "explained_by_control"), (0, 0.1, "contradicted")],
)
def test_the_probe_must_lead_length_and_words(over_length, over_words, expected):
    names, leads = ["length", "bag_of_words"], np.array([over_length, over_words])
    aucs = dict.fromkeys(["auc", "auc_low", "auc_high"], 0.9 - leads)
    tests = {"auc_difference": leads, "low": leads - 0.02, "high": leads + 0.02}
    tables = {
        "summary": pd.DataFrame({"subset": "all", "method": names, "status": "ok"} | aucs),
        "comparisons": pd.DataFrame({"subset": "all", "method": "probe", "against": names} | tests),
    }
    assert verdict("B3.length", tables) == expected
