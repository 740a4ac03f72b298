"""The probe beside its baselines on planted states, to the verdicts."""

import numpy as np
import pandas as pd
from planted_sets import LABELS, ROWS, WIDTH, states, telling, verdict

from beliefprobe.engine.spec import Artifact
from beliefprobe.experiments.baselines.comparison import compare_with_probe
from beliefprobe.experiments.baselines.few_labels import few_label_curve
from beliefprobe.experiments.baselines.outputs import read_outputs

NO_OUTPUTS = pd.DataFrame(index=range(ROWS))
NOISE = np.random.default_rng(9).normal(size=(ROWS, 2))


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
