"""What the released code saved opens whole, in the ways that its docs show."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
import tiny
import torch
import zarr
from safetensors import safe_open
from safetensors.numpy import load_file, save_file
from scipy.special import expit

from beliefprobe.core.positions import POSITIONS, Layout
from beliefprobe.detection import fingerprint
from beliefprobe.detection.saved import ARRAYS, CARD
from beliefprobe.detector import Detector

pytestmark = pytest.mark.filterwarnings("ignore::beliefprobe.detector.DetectorWarning")
KINDS = {
    "claims/detector": ("after", "linear"),
    "rare/detector": ("after", "linear"),
    "sums/detector": ("before", "rbf"),
    "sums/detector_after": ("after", "rbf"),
}


def released_scores(released, name):
    scores = pd.read_json(released / "scores.jsonl", lines=True, dtype=False)
    return scores[scores.detector == name]


@pytest.mark.parametrize("name", KINDS)
def test_a_detector_scores_as_it_did(released, monkeypatch, name):
    monkeypatch.chdir(released)
    detector, rows = Detector.load(name), released_scores(released, name)
    assert (detector.card["when"], "rbf" if detector.card["gamma"] else "linear") == KINDS[name]
    responses = list(rows.response) if detector.card["when"] == "after" else None
    found = detector.score(list(rows.prompt), responses)
    np.testing.assert_allclose(found, rows.p_correct, atol=1e-4)
    saved = json.loads((released / name / "detector.json").read_text())
    for key in saved.keys() - {"status", "threshold", "promise"}:
        assert detector.card[key] == saved[key]


def test_a_sound_detector_keeps_its_card_and_flags(released, detector):
    rows = released_scores(released, "claims/detector")
    assert detector.card == json.loads((released / "claims/detector/detector.json").read_text())
    assert detector.flag(rows.p_correct).tolist() == rows.flag.tolist()


def test_a_threshold_below_even_odds_is_raised_and_the_promise_follows(released, load_released):
    detector, rows = load_released("rare/detector"), released_scores(released, "rare/detector")
    assert not rows.flag.any()
    flags = detector.flag(detector.score(rows.prompt, rows.response))
    assert flags.tolist() == (rows.label == 0).tolist() != [False] * len(rows)
    assert detector.threshold == detector.card["threshold"]["threshold"] == 0.5
    assert detector.card["threshold"]["coverage"] is None
    assert "at most 7.8% of all rows are wrong and let through" in detector.card["promise"]
    assert "100%" not in detector.card["promise"]


def test_a_detector_at_chance_says_so_and_lets_nothing_through(load_released, model):
    detector = load_released("sums/detector_after")
    assert detector.card["status"] == "rejected: not shown to beat chance"
    assert detector.flag([0.0, 0.9, 1.0]).all()
    assert detector.flag(np.ones(1, np.float32)).all()
    for use in (detector.score, detector.sentences, lambda *_: detector.watch(model)):
        with pytest.warns(UserWarning, match="rejected.*flags every row"):
            use("What is 1 + 1?", "2")


def test_a_detector_fitted_inside_an_open_thought_still_reads_its_answers_there(released, tmp_path):
    """The released code put a given answer straight after the `<think>` that a template opens."""
    moved = shutil.copytree(released / "model", tmp_path / "model")
    folder = shutil.copytree(released / "claims/detector", tmp_path / "detector")
    tokenizer = tiny.tokenizer(tiny.CHAT_TEMPLATE.replace("assistant\n", "assistant\n<think>"))
    tokenizer.save_pretrained(moved)

    def states_and_tokens(question, answer):
        text = f"<s><turn>user\n{question}</s>\n<turn>assistant\n<think>{answer}"
        tokens = tokenizer(text, add_special_tokens=False).input_ids
        return tiny.reference_states(tiny.reference(moved), tokens)[1], tokens

    card, arrays = json.loads((folder / CARD).read_text()), load_file(folder / ARRAYS)
    states, card["witness"]["tokens"] = states_and_tokens(fingerprint.QUESTION, fingerprint.ANSWER)
    (folder / CARD).write_text(json.dumps(card))
    save_file(arrays | {"witness": states[-fingerprint.TOKENS :]}, folder / ARRAYS)
    features = (states_and_tokens("Odd?", "3 y")[0][-1] - arrays["mean"]) / arrays["scale"]
    expected = expit(arrays["support"] @ features * arrays["weights"] + card["bias"])
    assert Detector.load(folder, moved).score("Odd?", "3 y") == pytest.approx(expected, abs=1e-5)


def test_the_store_holds_the_models_states_at_every_position(released, model):
    examples = pd.read_parquet(released / "sums/examples.parquet")
    store = zarr.open(released / "sums/activations.zarr", mode="r")
    assert store.attrs["format_version"] == 1
    stored = {position: store[position][:] for position in store.attrs["positions"]}
    assert len(stored) == 9
    for number, row in enumerate(examples.to_dict("records")):
        layout = Layout(**{name: row[name] for name in Layout.__dataclass_fields__ if name in row})
        states = tiny.reference_states(model, row["token_ids"])[1:][store.attrs["layers"]]
        for position, array in stored.items():
            start, stop = POSITIONS[position](layout)
            expected = states[:, start:stop].mean(1) if stop > start else np.nan
            np.testing.assert_allclose(array[:, number], expected, atol=2e-3)


def test_steering_vectors_open_and_steer(released, model):
    with safe_open(released / "sums/steering_vectors.safetensors", "pt") as file:
        vectors, metadata = {name: file.get_tensor(name) for name in file.keys()}, file.metadata()  # noqa: SIM118
    norms = {name: vector.norm().item() for name, vector in vectors.items()}
    expected = json.loads((released / "steering_norms.json").read_text())
    assert norms == pytest.approx(expected, abs=1e-5)
    assert metadata["format_version"] == "1"
    vector, layer, tokens = vectors["logistic"], int(metadata["layer"]), [1, 20, 30]
    plain = tiny.reference_states(model, tokens)[1 + layer]
    block = model.model.layers[layer]
    with block.register_forward_hook(lambda _, __, h: h + 2 * vector.to(h), prepend=True):
        steered = tiny.reference_states(model, tokens)[1 + layer]
    torch.testing.assert_close(torch.tensor(steered - plain), 2 * vector.expand(3, -1))
