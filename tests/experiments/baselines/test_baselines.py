"""Classifiers, outputs, few labels and paraphrases: on planted states, and to their verdicts."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from planted import activations, cv_split
from planted_sets import LABELS, ROWS, WIDTH, states, telling, verdict
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsClassifier, LocalOutlierFactor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from beliefprobe.engine.spec import Artifact
from beliefprobe.experiments.baselines import classifiers, unsupervised
from beliefprobe.experiments.baselines.comparison import compare_with_probe
from beliefprobe.experiments.baselines.few_labels import draw_labels, few_label_curve, fit_on_few
from beliefprobe.experiments.baselines.outputs import read_outputs
from beliefprobe.experiments.baselines.paraphrases import measure_paraphrases
from beliefprobe.probes import centroid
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


def compared(work, features, outputs=NO_OUTPUTS, **options):
    data = work.probed(features, **options)
    return {"baselines": compare_with_probe(data, data, outputs)}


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


def test_a_lead_over_an_entropy_that_hardly_varies_shows_nothing(work):
    outputs = pd.DataFrame({"semantic_entropy": np.where(NOISE[:, 0] > 1.5, 0, -1.6)})
    assert verdict("B2.semantic_entropy", compared(work, states(), outputs)) == "inconclusive"


def test_nothing_is_supported_without_a_signal(work):
    outputs = pd.DataFrame(NOISE, columns=["p_true", "semantic_entropy"])
    tables = compared(work, states(0), outputs)
    tables["few_labels"] = few_label_curve(work.probed(states(0)), [25], 2, 0)
    claims = ["output_baselines", "semantic_entropy", "unsupervised", "centroid", "nonlinear"]
    for claim in ["B9.few_labels", *(f"B2.{name}" for name in claims)]:
        assert verdict(claim, tables) != "supported"


def test_the_layer_is_searched_for_where_the_probe_made_no_choice(work):
    layers = states(), states(0, seed=1)
    assert set(work.probed(*layers).fold_layers.values()) == {1}
    assert set(work.probed(*layers, choices=False).fold_layers.values()) == {0}


def test_a_combined_set_finds_its_members_outputs_by_id(tmp_path):
    saved = {"id": ["1", "0"], "log_likelihood": [-1, -2], "entropy": [3, 4], "true_log_odds": 0}
    pd.DataFrame(saved).to_parquet(tmp_path / "confidence.parquet")
    found = read_outputs(
        pd.DataFrame({"id": ["a/0", "b/0", "a/1"]}), {"a/": Artifact("", work=tmp_path)}, {}
    )
    np.testing.assert_array_equal(found.token_entropy, [-4, np.nan, -3])


def test_labels_are_drawn_evenly_from_the_training_folds():
    rows = cv_split(np.arange(ROWS) % 10 == 0)
    first, second = (draw_labels(rows, 25, [0, index]) for index in range(2))
    for fold, drawn in first.items():
        assert len(set(drawn) - set(np.flatnonzero(rows.folds == fold))) == 25
        assert rows.correct[drawn].sum() in (12, 13)
        assert set(drawn) != set(second[fold])


def test_no_label_but_the_drawn_ones_reaches_a_few_label_fit_or_its_layer():
    rows, layers = cv_split(LABELS), [states(2), states(2, seed=1), states(0, seed=2)]
    drawn = draw_labels(rows, 25, [0, 0])[0]
    others_flipped = np.where(np.isin(np.arange(ROWS), drawn), rows.labels, 1 - rows.labels)
    before, after = (
        fit_on_few(centroid.score, [{"k": 5}], layers, split, [{0: drawn}])[0, rows.folds == 0]
        for split in (rows, replace(rows, labels=others_flipped))
    )
    np.testing.assert_array_equal(before, after)
    assert roc_auc_score(LABELS[rows.folds == 0], before) > 0.7


def test_the_curve_takes_no_layer_from_the_probe_and_ends_at_the_studys_bag_of_words(work):
    """The probe chose the last layer, which here holds noise. Only letters tell the label."""
    responses = [f"{row}{'x' if correct else 'y'}{row}" for row, correct in enumerate(LABELS)]
    data = work.probed(states(4), states(0, seed=1), response=responses)
    aucs = few_label_curve(data, [25], 2, 0).set_index(["method", "labels"]).auc
    assert aucs["centroid", 25] > 0.9 > 0.6 > aucs["centroid", 320]
    assert aucs["bag_of_words", 320] > 0.99
    assert aucs["bag_of_words", 25] > 0.9


def test_few_labels_suffice_only_for_a_plain_signal(work):
    def curve(features, draws=2, **options):
        return {
            "few_labels": few_label_curve(work.probed(features, **options), [25, 900], draws, 0)
        }

    plain = curve(states())
    assert plain["few_labels"].labels.unique().tolist() == [25, 320]
    assert verdict("B9.few_labels", plain) == "supported"
    assert verdict("B9.few_labels", curve(states(), response=telling())) == "explained_by_control"
    labels = np.arange(3000) % 2 == 0
    faint = curve(states(0.45, labels=labels, width=150), draws=4, labels=labels)
    assert verdict("B9.few_labels", faint) == "contradicted"


def paraphrased(work, keep, jitter, **options):
    """Each paraphrase keeps a share of its answer's state, and gets noise of its own."""
    data, rng = work.probed(states(3), **options), np.random.default_rng(1)
    others = keep * data.states(0).repeat(2, 0) + jitter * rng.normal(size=(2 * ROWS, WIDTH))
    saved = {"rows": np.arange(ROWS), "layers": np.array([0]), "states": others[None]}
    return {
        "paraphrases": measure_paraphrases(data, saved, ["So {response}", "Well, {response}"], 0)
    }


def test_paraphrases_that_keep_the_state_support_the_paper(work):
    tables = paraphrased(work, keep=1, jitter=0.2)
    # Two of three wordings have the jitter; the shifted feature has variance 1 + 1.5².
    within = 0.2**2 * 4 / 9 * (WIDTH - 1 + 1 / 3.25) / (1 + 0.2**2 * 2 / 3)
    assert tables["paraphrases"].ratio[0] == pytest.approx(9 / 3.25 / within, rel=0.15)
    assert verdict("B3.paraphrase_ratio", tables) == "supported"
    assert verdict("B3.paraphrase_auc", tables) == "supported"
    by_words = paraphrased(work, keep=1, jitter=0.2, response=telling())
    assert verdict("B3.paraphrase_auc", by_words) == "explained_by_control"


def test_paraphrases_that_lose_the_state_contradict_it(work):
    tables = paraphrased(work, keep=-0.2, jitter=1)
    assert verdict("B3.paraphrase_ratio", tables) == "contradicted"
    assert verdict("B3.paraphrase_auc", tables) == "contradicted"
