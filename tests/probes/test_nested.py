import numpy as np
import planted
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, LeaveOneGroupOut
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from beliefprobe.probes import centroid, logistic
from beliefprobe.probes.base import settings_of
from beliefprobe.probes.nested import select, validate

STRENGTHS = [0.001, 0.1, 10.0]
SETTINGS = settings_of({"C": STRENGTHS})
SIMULATIONS = 200


def test_each_fold_equals_a_grid_search_on_the_other_folds():
    features, labels = planted.activations(200, 30)
    design = planted.cv_split(labels, np.arange(200) // 2)
    found, aucs = validate(logistic.score, SETTINGS, features, design), []
    pipeline = make_pipeline(StandardScaler(), LogisticRegression(tol=1e-9, max_iter=5000))
    for fold in range(5):
        test = design.folds == fold
        search = GridSearchCV(
            pipeline, {"logisticregression__C": STRENGTHS}, scoring="roc_auc", cv=LeaveOneGroupOut()
        ).fit(features[~test].astype(float), labels[~test], groups=design.folds[~test])
        np.testing.assert_allclose(found.inner[fold], search.cv_results_["mean_test_score"], 2e-3)
        aucs.append(roc_auc_score(labels[test], search.decision_function(features[test])))
    assert design.auc(found.scores).value == pytest.approx(np.mean(aucs), abs=1e-3)


def test_a_folds_labels_never_reach_its_own_choices_or_scores():
    layers = [planted.activations(150, 20, shift)[0] for shift in (0.5, 0.6, 0.7)]
    labels = planted.activations(150, 20)[1]
    own = planted.cv_split(labels).folds == 2

    def chosen(given):
        design = planted.cv_split(given)
        found = select([validate(logistic.score, SETTINGS, x, design) for x in layers], design)
        return found.candidates[2], found.settings[2], found.scores[own].tolist()

    assert chosen(labels) == chosen(labels ^ own)


def test_the_planted_layer_is_found_and_a_rare_class_is_not_given_up():
    layers = [planted.activations(500, 20, shift, positive_rate=0.12) for shift in (0, 2, 0)]
    design = planted.cv_split(layers[0][1])
    found = select([validate(logistic.score, SETTINGS, x, design) for x, _ in layers], design)
    assert found.candidates.tolist() == [1] * 5
    assert design.auc(found.scores).interval().low > 0.75
    assert design.balanced_accuracy(found.scores) > 0.75


def test_unlabelled_rows_are_scored_but_not_trained_on():
    features, labels = planted.activations(200, 20, shift=3)
    known = np.arange(200) < 150
    design = planted.cv_split(labels).only(known)
    partly = validate(logistic.score, SETTINGS, features, design).scores
    alone = validate(logistic.score, SETTINGS, features[known], planted.cv_split(labels[known]))
    np.testing.assert_allclose(partly[known], alone.scores, atol=1e-4)
    assert roc_auc_score(labels[~known], partly[~known]) > 0.85


@pytest.mark.parametrize(
    ("labels", "groups", "status"),
    [
        ([np.nan] * 40, None, "no labelled rows"),
        ([1] * 40, None, "one class only"),
        ([1] * 37 + [0] * 3, None, "too few examples"),
        ([0, 1] * 20, np.arange(40) // 20, "too few groups"),
        ([0, 1] * 20, np.arange(40) // 10, "ok"),
    ],
)
def test_too_little_data_is_named(labels, groups, status):
    assert planted.cv_split(labels, groups).status.startswith(status)


@pytest.mark.parametrize(
    ("groups", "size", "labels_by_group", "rate"),
    [
        (120, 1, False, 0.5),
        (150, 1, False, 0.2),
        (40, 4, True, 0.5),
        (40, 4, False, 0.5),
        (6, 20, False, 0.5),
    ],
    ids=["independent", "imbalanced", "near-duplicates", "mixed-groups", "few-groups"],
)
def test_on_random_labels_the_selected_interval_covers_a_half(groups, size, labels_by_group, rate):
    rng, covered = np.random.default_rng(1), []
    ids, settings = np.repeat(np.arange(groups), size), settings_of({"k": [1, 3]})
    while len(covered) < SIMULATIONS:
        labels = rng.random(len(ids)) < rate
        design = planted.cv_split(labels[ids] if labels_by_group else labels, ids, len(covered))
        if design.status == "ok":
            layers = rng.normal(size=(2, groups, 12))[:, ids] + rng.normal(
                0, 0.05, (2, len(ids), 12)
            )
            found = select([validate(centroid.score, settings, x, design) for x in layers], design)
            interval = design.auc(found.scores).interval()
            covered.append(interval.low <= 0.5 <= interval.high)
    print(f"coverage {np.mean(covered):.3f}")
    assert np.mean(covered) >= 0.92
