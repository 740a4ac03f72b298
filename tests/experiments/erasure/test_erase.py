import numpy as np
import pandas as pd
import planted
import pytest
from planted_arms import ROWS, probed, run

from beliefprobe.experiments.erasure import erase
from beliefprobe.experiments.erasure.erase import erasure_table
from beliefprobe.experiments.erasure.specs import EraseSpec
from beliefprobe.experiments.erasure.splits import Refitting


def refitting(features, labels):
    split = planted.cv_split(labels)
    return Refitting(split, dict.fromkeys(split.judged_folds, features), seed=0)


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


def test_one_class_gives_a_row_that_says_so(tmp_path):
    spec = EraseSpec(
        seed=0,
        subset="all",
        position="prompt_end",
        rows=999,
        planted=1,
        margin=0.05,
        probed=probed(tmp_path / "data", labels=np.zeros(ROWS)),
    )
    table = pd.read_parquet(run(erase, tmp_path / "erase", spec) / "erasure.parquet")
    assert table.verdict.tolist() == ["inconclusive"]
    assert table.status[0].startswith("one class only")
