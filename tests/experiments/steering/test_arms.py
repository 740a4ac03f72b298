"""The stages that choose directions, run on planted activations."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import planted
import pytest
from safetensors.numpy import load_file
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from beliefprobe.core.blocks import block_count
from beliefprobe.core.store import NAME, StoreWriter, seal
from beliefprobe.engine.job import Job
from beliefprobe.experiments.erasure import erase as erasure_refit
from beliefprobe.experiments.erasure import erasure_arms
from beliefprobe.experiments.steering import arms as steering_arms
from beliefprobe.experiments.steering import effects as steering_effects
from beliefprobe.experiments.steering.directions import normalised
from beliefprobe.experiments.steering.fold_probes import load_problems, with_folds_of

ROWS, WIDTH = 150, 12
FOLDS = np.arange(ROWS) % 5
FEATURES, LABELS = planted.activations(ROWS, WIDTH)
SETTINGS = {
    "subset": "all",
    "grids": {"logistic": [("C", [0.1])], "pls": [("k", [1, 3]), ("C", [0.1])]},
    "directions": ["logistic", "pls", "mean_difference"],
    "flip": ["last_prompt"],
    "alphas": [-5, 5],
    "tokens": "all",
    "vector": None,
    "source_position": "prompt_end",
    "position": "prompt_end",
    "table": "steering",
    **{"seed": 0, "problems": 40, "controls": 2, "rows": 999, "margin": 0.05},
}


def probed(folder, features=FEATURES, labels=LABELS, folds=FOLDS):
    """Fold 0 chose layer 1, and the others layer 0, which holds the features reversed."""
    writer = StoreWriter(folder / "draft", ["prompt_end"], [0, 1], ROWS, WIDTH)
    states = np.stack([features[:, ::-1], features])[None]
    for block in range(block_count(ROWS)):
        writer.write(block, states[:, :, block * writer.block_rows :][:, :, : writer.block_rows])
    seal(folder / "draft", folder / NAME)
    names = [f"problem {row}" for row in range(ROWS)]
    examples = {"label": labels.astype(int), "fold": folds, "group": names, "prompt": names}
    examples |= {"context": "[]", "given_group": None, "cut_off": False, "response_length": 1}
    pd.DataFrame(examples).to_parquet(folder / "examples.parquet")
    choices = {
        "subset": "all",
        "position": "prompt_end",
        "fold": range(5),
        "layer": [1, 0, 0, 0, 0],
    }
    pd.DataFrame(choices).to_parquet(folder / "choices.parquet")
    return dict.fromkeys(["examples", "store", "selection"], str(folder))


def run(stage, folder, **inputs):
    stage.run(Job(folder.parent, folder.name, {"settings": SETTINGS, "inputs": inputs}))
    return folder


@pytest.fixture(scope="module")
def arms(tmp_path_factory):
    folder = tmp_path_factory.mktemp("arms")
    return run(steering_arms, folder / "arms", target=probed(folder / "data"))


def test_directions_are_raw_normals_from_the_other_folds(arms):
    vectors, train, correct = (
        load_file(arms / "vectors.safetensors"),
        FEATURES[FOLDS != 0],
        LABELS[FOLDS != 0],
    )
    scaler = StandardScaler().fit(train)
    oracle = LogisticRegression(C=0.1, tol=1e-8).fit(scaler.transform(train), correct)
    unit = 0.05 * np.linalg.norm(train, axis=1).mean()
    difference = train[correct].mean(0) - train[~correct].mean(0)
    for name, wanted in [
        ("logistic", oracle.coef_[0] / scaler.scale_),
        ("mean_difference", difference),
    ]:
        np.testing.assert_allclose(vectors[f"fold0.{name}"] / unit, normalised(wanted), atol=2e-3)
    own = {name[6:]: vector / unit for name, vector in vectors.items() if "fold0" in name}
    assert np.linalg.norm(list(own.values()), axis=1) == pytest.approx([1] * 7, 1e-5)
    assert max(abs(own["orthogonal2"] @ own[name]) for name in SETTINGS["directions"]) < 1e-5
    assert abs(own["random1"] @ own["random2"]) < 0.9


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
    other = run(steering_arms, tmp_path / "arms", target=changed)
    for fold, same in [("fold0.npz", True), ("fold1.npz", False)]:
        for name in ("vectors", "gains"):
            assert np.allclose(np.load(arms / fold)[name], np.load(other / fold)[name]) == same


def test_a_borrowed_direction_never_saw_the_problem_that_it_steers(arms, tmp_path):
    target = probed(tmp_path / "target", -FEATURES, np.zeros(ROWS), folds=np.roll(FOLDS, 1))
    lent = run(steering_arms, tmp_path / "arms", target=target, source=probed(tmp_path / "source"))
    trials = pd.read_parquet(lent / "trials.parquet")
    assert (trials.fold == FOLDS[trials.example]).all()
    own, borrowed = (np.load(each / "fold0.npz") for each in (arms, lent))
    np.testing.assert_array_equal(borrowed["vectors"], own["vectors"])
    assert np.isnan(borrowed["weights"]).all()


def test_an_erasing_arm_equalises_the_training_classes(tmp_path):
    folder = run(erasure_arms, tmp_path / "arms", target=probed(tmp_path / "data"))
    fold, train, correct = np.load(folder / "fold0.npz"), FEATURES[FOLDS != 0], LABELS[FOLDS != 0]
    for arm, kind in pd.read_parquet(folder / "arms.parquet").direction[1:].items():
        amounts = fold["gains"][arm] + train @ fold["readers"][arm]
        after = train + np.outer(amounts, fold["vectors"][arm])
        np.testing.assert_allclose(after.mean(0), train.mean(0), atol=1e-3)
        equal = np.allclose(after[correct].mean(0), after[~correct].mean(0), atol=1e-3)
        assert equal == (kind != "random")


def test_one_class_gives_rows_that_say_so(tmp_path):
    target = probed(tmp_path / "data", labels=np.zeros(ROWS))
    arms = run(steering_arms, tmp_path / "arms", target=target)
    steering = run(steering_effects, tmp_path / "effects", arms=str(arms)) / "steering.parquet"
    erasure = run(erasure_refit, tmp_path / "erase", target=target) / "erasure.parquet"
    for table in map(pd.read_parquet, (steering, erasure)):
        assert table.verdict.tolist() == ["inconclusive"]
        assert table.status[0].startswith("one class only")


def test_a_problem_takes_the_fold_of_the_given_answers_on_its_passage(tmp_path):
    source, target = (
        load_problems(*map(Path, probed(tmp_path / name).values()), "prompt_end", "all")
        for name in ("source", "target")
    )
    contexts = [json.dumps([{"role": "context", "content": f"Page {n}"}]) for n in range(ROWS)]
    source.examples["context"] = contexts
    others = "another " + target.examples.prompt
    examples = target.examples.assign(prompt=others, group=others, context=contexts[::-1])
    target = with_folds_of(source, replace(target, examples=examples))
    assert target.split.folds.tolist() == FOLDS[::-1].tolist()
