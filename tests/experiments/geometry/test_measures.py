"""The tables, from planted activations."""

from dataclasses import replace

import numpy as np
import pandas as pd
import planted
import pytest
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import StandardScaler

from beliefprobe.core.positions import Layout
from beliefprobe.experiments.geometry.depth import measure_intrinsic_dimension, summarise_phases
from beliefprobe.experiments.geometry.formation import measure_formation
from beliefprobe.experiments.geometry.spaces import measure_spaces
from beliefprobe.experiments.geometry.sweep import measure_sweeps
from beliefprobe.experiments.geometry.trace import cosines_along_question
from beliefprobe.experiments.geometry.traces import SAMPLED_TOKENS, Traces
from beliefprobe.experiments.geometry.trajectory import measure_trajectories
from beliefprobe.pipeline.probed_data import ProbedData

WINDOW = 8


def data_of(layers, labels):
    """Every fold chose the last layer."""
    examples = pd.DataFrame({"model_input": np.arange(len(labels))})
    store = planted.InMemory(dict(enumerate(layers)))
    data = ProbedData(examples, planted.cv_split(labels), store, "prompt_end")
    return data.with_fixed_layer(len(layers) - 1)


def switches(first_in_execution):
    """Tokens lie in one subspace up to the given one, and in another from there on."""
    rng, texts = np.random.default_rng(0), 80

    def tokens(executing):
        used = np.where(np.array(executing)[:, None], np.arange(40) // 4 == 1, np.arange(40) < 4)
        return rng.normal(size=(texts, len(executing), 40)) * (used + 0.05)

    offsets = np.arange(-WINDOW, WINDOW)
    prompt, response = np.split(tokens(offsets >= first_in_execution), 2, axis=1)
    copied, sampled = tokens([False] * WINDOW), tokens([True] * SAMPLED_TOKENS)
    data = data_of([tokens([False])[:, 0]], np.arange(texts) % 2)
    tables = measure_trajectories(data, Traces(data.rows, prompt, response, copied, sampled))
    return tables["switch"].set_index("response")


@pytest.mark.parametrize("token", [-3, 0, 4])
def test_a_planted_switch_is_found_at_its_token(token):
    rows = switches(token).loc["own"]
    assert rows.found.all()
    assert rows.token.tolist() == [token] * 3


@pytest.mark.parametrize("token", [-WINDOW, WINDOW])
def test_no_switch_is_found_where_none_was_planted(token):
    assert not switches(token).found.any()


def test_a_switch_of_the_own_response_is_not_found_in_the_copied_one():
    assert not switches(0).loc["copied"].found.any()


def test_bases_have_not_seen_the_texts_that_they_judge():
    rng = np.random.default_rng(0)
    states = rng.normal(size=(50, 1, 1000))
    tokens, data = states.repeat(WINDOW, 1), data_of([states[:, 0]], np.arange(50) % 2)
    table = measure_trajectories(data, Traces(data.rows, tokens, tokens, tokens, tokens))[
        "trajectory"
    ]
    assert table.value.max() < 0.06


def test_a_belief_planted_from_half_way_at_one_layer_forms_there():
    rng, labels = np.random.default_rng(0), np.arange(150) % 2
    # By text, token and layer.
    states = 1 + rng.normal(size=(150, 22, 2, 60))
    states[:, 10:, 1, :8] += 1.5 * labels[:, None, None]
    data = data_of(states[:, -1].swapaxes(0, 1), labels)
    layouts = [Layout(range(22), 22, 1, 20, -1)] * 150

    def read(texts, layers):
        return ((row, states[row, text.spans[:, 0]]) for row, text in enumerate(texts))

    cosines = cosines_along_question(read, data, data, layouts)
    table = measure_formation(data, Traces(data.rows, cosines=cosines))["formation"]
    formed = (table.layer == 1) & ~table.place.isin(["10%", "20%", "30%", "40%"])
    assert (table.auc_low[formed] > 0.8).all()
    assert table.auc[~formed].between(0.35, 0.65).all()
    assert table.value[formed].min() > 3 * table["null"].abs().max()


@pytest.fixture(scope="module")
def deep():
    """Seven layers of noise, then three that share one signal."""
    features, labels = planted.activations(300, 40, shift=2)
    noise = [planted.activations(300, 40, seed=seed)[0] for seed in range(1, 8)]
    data = data_of([*noise, features, features, features], labels)
    return data, measure_sweeps(data) | measure_intrinsic_dimension(data)


def test_the_layer_with_the_signal_gains_and_its_phase_stands_out(deep):
    tables = deep[1]
    assert (tables["gains"].query("choice == 'layer'").value_low > 0.2).all()
    table = summarise_phases(tables, depth=10)["phases"].set_index(["measure", "phase"])
    auc, similarity = table.loc["auc"], table.loc["direction_similarity"]
    assert (auc.value_low > 0.5).tolist() == [False, False, True]
    assert (auc.null_low < 0.5).all()
    assert similarity.value.tolist() == pytest.approx([0, 0, 1], abs=0.2)


def test_one_planted_direction_gives_the_sweep_of_its_null(deep):
    table = deep[1]["dimension_sweep"].set_index("k")
    assert table.value[5] == pytest.approx(table["null"][5], abs=0.005)
    assert table["null"].between(table.value_low, table.value_high).all()
    assert table.full_width[5] == pytest.approx(table.value[5], abs=0.03)


def test_each_fold_is_scored_at_its_own_layer(deep):
    whole, tables = deep
    data = replace(
        whole,
        store=planted.InMemory({layer: whole.states(layer) for layer in (0, 9)}),
        fixed_layers=whole.fold_layers | {0: 0, 1: 0},
    )
    noise, signal = tables["layer_sweep"].query("k == 5").value.iloc[[0, 9]]
    mixed = measure_sweeps(data)["dimension_sweep"].value[4]
    assert mixed == pytest.approx(0.4 * noise + 0.6 * signal, abs=0.06)


def test_mean_differences_equal_scikit_learns(deep):
    data = deep[0]
    states, labels, aucs = data.states(9).astype(float), data.split.correct, []
    for test in data.split.test_rows().values():
        scaled = StandardScaler().fit(states[~test]).transform(states)
        reducers = (PCA(5), PLSRegression(5, scale=False))
        reduced = [model.fit(scaled[~test], labels[~test]).transform(scaled) for model in reducers]
        for x in (states, scaled, *reduced):
            difference = x[~test & labels].mean(0) - x[~test & ~labels].mean(0)
            aucs.append(roc_auc_score(labels[test], x[test] @ difference))
    table = measure_spaces(data)["mean_difference"]
    assert table.space.tolist() == ["raw", "standardised", "pca", "pls"]
    assert table.value.tolist() == pytest.approx(np.reshape(aucs, (5, 4)).mean(0), abs=2e-3)


def test_wide_noise_is_at_chance_and_flat_in_every_space():
    rng = np.random.default_rng(0)
    tables = measure_spaces(data_of([rng.normal(size=(200, 800))], rng.random(200) < 0.5))
    assert tables["mean_difference"].value.between(0.38, 0.62).all()
    assert (tables["curvature"].excess_low < 0).all()


def test_a_sample_keeps_a_rare_class_whole():
    data = data_of([np.zeros((1000, 1))], np.arange(1000) % 50 == 0)
    assert np.bincount(data.at_most(100).split.correct).tolist() == [50, 20]
    assert np.bincount(data.balanced(100).split.correct).tolist() == [20, 20]
