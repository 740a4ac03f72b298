"""The few-label curve on planted states, to its verdict."""

from dataclasses import replace

import numpy as np
from planted import cv_split
from planted_sets import LABELS, ROWS, states, telling, verdict
from sklearn.metrics import roc_auc_score

from beliefprobe.experiments.baselines.few_labels import draw_labels, few_label_curve, fit_on_few
from beliefprobe.probes import centroid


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
