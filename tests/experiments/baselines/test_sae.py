"""SAEs in SAELens' files: what they encode, what is refused, and the verdict."""

import numpy as np
import pandas as pd
import pytest
import torch
from planted_sets import LABELS, SCOPE, WIDTH, states, verdict
from saelens import HOOK, write_sae

from beliefprobe.core.errors import InputError
from beliefprobe.experiments.baselines import autoencoder
from beliefprobe.experiments.baselines.sae_checkpoint import describe_sae
from beliefprobe.experiments.baselines.settings import SaeSettings
from beliefprobe.experiments.baselines.specs import SaeSpec
from beliefprobe.pipeline.model_facts import ModelFacts


def describe(folder, width=WIDTH, **settings):
    facts = ModelFacts("tiny", None, "", "llama", 4, width, None, 0)
    return describe_sae(SaeSettings(path=folder, **settings), "tiny", facts, [0, 1, 2])


def vector(*values):
    return torch.tensor(values, dtype=torch.float32)


# The input is (3, 1) and `b_dec` (0, 2), so the four features' drives are 3, -1, -3 and 1.
@pytest.mark.parametrize(
    ("config", "weights", "expected"),
    [
        ({}, {"b_enc": vector(1, 0, 0, 0)}, [4, 0, 0, 1]),
        ({"apply_b_dec_to_input": False}, {}, [3, 1, 0, 0]),
        ({"architecture": "jumprelu"}, {"threshold": vector(2, 2, 2, 2)}, [3, 0, 0, 0]),
        ({"architecture": "topk", "k": 1}, {}, [3, 0, 0, 0]),
        ({"activation_fn_str": "topk", "activation_fn_kwargs": {"k": 1}}, {}, [3, 0, 0, 0]),
        (
            {"architecture": "topk", "k": 1, "rescale_acts_by_decoder_norm": True},
            {"W_dec": torch.tensor([[1.0, 0], [0, 1], [-1, 0], [0, -5]])},
            [0, 0, 0, 5],
        ),
        (
            {"architecture": "gated"},
            {
                "b_enc": None,
                "b_gate": vector(0, 0, 0, -2),
                "b_mag": vector(1, 1, 1, 1),
                "r_mag": vector(2, 1, 1, 1).log(),
            },
            [7, 0, 0, 0],
        ),
        ({"normalize_activations": "constant_norm_rescale"}, {}, [3 / 5**0.5, 0, 0, 2 - 5**-0.5]),
        ({"normalize_activations": "layer_norm"}, {}, [0.5**0.5, 0, 0, 2 + 0.5**0.5]),
        ({}, {"b_dec": vector(0, 2).bfloat16()}, [3, 0, 0, 1]),
    ],
)
def test_each_architecture_encodes_a_worked_example(tmp_path, config, weights, expected):
    write_sae(tmp_path, 2, {"hook_name": HOOK} | config, {"b_dec": vector(0, 2)} | weights)
    features, _ = autoencoder.Autoencoder(describe(tmp_path, 2)).encode(np.array([[3.0, 1.0]]))
    np.testing.assert_allclose(features.toarray()[0], expected, atol=1e-4)


@pytest.mark.parametrize(
    ("config", "layer"),
    [
        ({"hook_point": "blocks.2.hook_resid_pre"}, 1),
        ({"metadata": {"hook_name": "blocks.2.hook_resid_post"}}, 2),
        ({"hook_name": "model.layers.1"}, 1),
    ],
)
def test_the_hook_names_the_layer(tmp_path, config, layer):
    write_sae(tmp_path, WIDTH, config)
    assert describe(tmp_path).layer == layer
    assert describe(tmp_path, layer=0).layer == 0


@pytest.mark.parametrize(
    ("config", "weights", "message"),
    [
        ({"hook_name": "blocks.2.hook_mlp_out"}, {}, "not known to be the residual stream"),
        ({"hook_name": "blocks.3.hook_resid_post"}, {}, "layer 3, so add that to `layers`"),
        ({"hook_name": "blocks.9.hook_resid_post"}, {}, "layer 9 is out of range"),
        ({"architecture": "transcoder"}, {}, "architecture 'transcoder' is unknown"),
        ({"architecture": "jumprelu"}, {}, "has no 'threshold'"),
        ({"architecture": "topk"}, {}, "needs a `k`"),
        ({"architecture": "topk", "k": "many"}, {}, "needs a `k`"),
        ({"normalize_activations": "expected_average_only_in"}, {}, "Fold it into the weights"),
        ({}, {"W_enc": torch.zeros(5, 24)}, r"'W_enc' has shape \(5, 24\), .* width 12"),
    ],
)
def test_an_unusable_sae_is_refused(tmp_path, config, weights, message):
    write_sae(tmp_path, WIDTH, {"hook_name": HOOK} | config, weights)
    with pytest.raises(InputError, match=f"baselines.sae.tiny: .*{message}"):
        describe(tmp_path)


def checked(work, features, labels=LABELS, weights=None, auc_low=0.7):
    width = features.shape[1]
    write_sae(work.folder, width, weights=weights)
    planted = work.plant(features, labels=labels)
    spec = SaeSpec(
        checkpoint=describe(work.folder, width, layer=0),
        primary="response_end",
        examples=planted.examples,
        store=planted.store,
        **SCOPE,
    )
    tables = work.run(spec)
    return tables | {"baselines": pd.DataFrame({"auc_low": [auc_low]})}


def test_one_telling_feature_contradicts_the_paper(work, monkeypatch):
    monkeypatch.setattr(autoencoder, "ACTIVATIONS_AT_ONCE", 1000)
    tables = checked(work, states(2, axis=3))
    row = tables["sae"].iloc[0]
    expected = np.corrcoef(states(2, axis=3)[:, 3].clip(0), LABELS)[0, 1] ** 2
    assert (row.best_feature, row.reconstructed) == (3, pytest.approx(1))
    assert row.explained_in_sample == pytest.approx(expected, abs=1e-5)
    assert row.explained_low < expected < row.explained_high
    assert verdict("B3.sae", tables) == "contradicted"


def test_a_spread_signal_supports_it_if_the_sae_fits_and_the_probe_works(work):
    labels = np.arange(2000) % 2 == 0
    spread = states(0, labels=labels, width=60) + 0.15 * labels[:, None]
    assert verdict("B3.sae", checked(work, spread, labels)) == "supported"
    assert verdict("B3.sae", checked(work, spread, labels, auc_low=0.48)) == "inconclusive"
    unfit = {"W_dec": torch.zeros(120, 60)}
    assert verdict("B3.sae", checked(work, spread, labels, unfit)) == "inconclusive"


def test_an_sae_for_centred_states_gets_them(work):
    centring = torch.eye(WIDTH) - 1 / WIDTH
    weights = {"W_dec": torch.cat([centring, -centring])}
    row = checked(work, states() + 50, weights=weights)["sae"].iloc[0]
    assert row.centred
    assert row.reconstructed == pytest.approx(1, abs=1e-4)
