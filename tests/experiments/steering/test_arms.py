"""The job that chooses directions, run on planted activations."""

import numpy as np
import pandas as pd
import pytest
from planted_arms import FEATURES, FOLDS, LABELS, ROWS, TRIALS, artifact, probed, run
from safetensors import safe_open
from safetensors.numpy import load_file
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from beliefprobe.experiments.steering import arms as steering_arms
from beliefprobe.experiments.steering import effects
from beliefprobe.experiments.steering.directions import normalised
from beliefprobe.experiments.steering.specs import ArmsSpec, DirectionSource, EffectsSpec

DIRECTIONS = ["logistic", "pls", "mean_difference"]


def fit_arms(folder, target, source=None):
    protocols = {"directions": DIRECTIONS, "flip": ["last_prompt"], "alphas": [-5, 5]}
    return run(steering_arms, folder, ArmsSpec(**TRIALS, **protocols, target=target, source=source))


@pytest.fixture(scope="module")
def arms(tmp_path_factory):
    folder = tmp_path_factory.mktemp("arms")
    return fit_arms(folder / "arms", probed(folder / "data"))


def test_directions_are_raw_normals_from_the_other_folds(arms):
    vectors = load_file(arms / "vectors.safetensors")
    train, correct = FEATURES[FOLDS != 0], LABELS[FOLDS != 0]
    scaler = StandardScaler().fit(train)
    oracle = LogisticRegression(C=0.1, tol=1e-8).fit(scaler.transform(train), correct)
    unit = 0.05 * np.linalg.norm(train, axis=1).mean()
    difference = train[correct].mean(0) - train[~correct].mean(0)
    for name, wanted in [
        ("logistic", oracle.coef_[0] / scaler.scale_),
        ("mean_difference", difference),
    ]:
        np.testing.assert_allclose(vectors[f"fold0.{name}"] / unit, normalised(wanted), atol=2e-3)
    units = {name[6:]: vector / unit for name, vector in vectors.items() if "fold0" in name}
    assert np.linalg.norm(list(units.values()), axis=1) == pytest.approx([1] * 7, 1e-5)
    assert max(abs(units["orthogonal2"] @ units[name]) for name in DIRECTIONS) < 1e-5
    assert abs(units["random1"] @ units["random2"]) < 0.9


@pytest.mark.parametrize(("start", "label", "belief"), [("wrong", 0, 0.95), ("correct", 1, 0.05)])
def test_a_flip_brings_training_belief_to_its_target(arms, start, label, belief):
    table, fold = pd.read_parquet(arms / "arms.parquet"), np.load(arms / "fold0.npz")
    arm = table.query("direction == 'logistic' and start_class == @start").index[0]
    moved = FEATURES[(FOLDS != 0) & (label == LABELS)] + fold["gains"][arm] * fold["vectors"][arm]
    reached = expit(moved @ fold["weights"][0] + fold["biases"][0]).mean()
    assert reached == pytest.approx(belief, abs=1e-3)
    trials = pd.read_parquet(arms / "trials.parquet")
    assert set(LABELS[trials.example[trials.arm == arm]]) == {label}


def test_a_folds_own_rows_have_no_say_in_its_arms(arms, tmp_path):
    held = FOLDS == 0
    changed = probed(tmp_path / "data", FEATURES + 3 * held[:, None], LABELS ^ held)
    other = fit_arms(tmp_path / "arms", changed)
    for fold, same in [("fold0.npz", True), ("fold1.npz", False)]:
        for name in ("vectors", "gains"):
            assert np.allclose(np.load(arms / fold)[name], np.load(other / fold)[name]) == same


def test_a_borrowed_direction_never_saw_the_problem_that_it_steers(arms, tmp_path):
    target = probed(tmp_path / "target", -FEATURES, np.zeros(ROWS), folds=np.roll(FOLDS, 1))
    source = DirectionSource(probed=probed(tmp_path / "source"), position="prompt_end")
    lent = fit_arms(tmp_path / "arms", target, source)
    trials = pd.read_parquet(lent / "trials.parquet")
    assert (trials.fold == FOLDS[trials.example]).all()
    fitted, borrowed = (np.load(folder / "fold0.npz") for folder in (arms, lent))
    np.testing.assert_array_equal(borrowed["vectors"], fitted["vectors"])
    assert np.isnan(borrowed["weights"]).all()


def test_the_vector_file_keeps_the_names_of_format_1(arms):
    controls = ["random1", "random2", "orthogonal1", "orthogonal2"]
    by_fold = [f"fold{fold}.{name}" for fold in range(5) for name in [*DIRECTIONS, *controls]]
    layers = {f"fold{fold}.layer": layer for fold, layer in enumerate("10000")}
    with safe_open(arms / "vectors.safetensors", "numpy") as file:
        assert sorted(file.keys()) == sorted([*DIRECTIONS, *by_fold])
        assert file.metadata() == {"format_version": "1", "layer": "0"} | layers
        assert file.get_tensor("logistic").dtype == np.float32


def test_one_class_gives_a_row_that_says_so_and_a_piece_of_each_table(tmp_path):
    target = probed(tmp_path / "data", labels=np.zeros(ROWS))
    spec = EffectsSpec(
        table_name="steering",
        margin=0.05,
        arms=artifact(fit_arms(tmp_path / "arms", target)),
        grades=artifact(tmp_path / "no grades"),
        examples=target.examples,
    )
    folder = run(effects, tmp_path / "effects", spec)
    table, swings, floor = (pd.read_parquet(folder / f"{t.name}.parquet") for t in spec.tables())
    assert table.verdict.tolist() == ["inconclusive"]
    assert table.status[0].startswith("one class only")
    assert len(swings) == len(floor) == 0
