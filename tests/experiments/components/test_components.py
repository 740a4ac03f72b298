from functools import cache

import numpy as np
import pandas as pd
import pytest
import scored_data as planted

from beliefprobe.experiments.components import removal_arms
from beliefprobe.experiments.components.angles import cluster_angles
from beliefprobe.experiments.components.borderline import (
    borderlines,
    profiles,
    search_borderlines,
    strata_of,
)
from beliefprobe.experiments.components.claims import CLAIMS
from beliefprobe.experiments.components.clusters import cluster, examine_clusters
from beliefprobe.experiments.components.components import analyse
from beliefprobe.experiments.components.removal_effects import rmse_changes
from beliefprobe.experiments.components.specs import SearchFields

SETTINGS = SearchFields(high=None, most_clusters=3, shuffles=99, seed=0)


@cache
def analysed(kind):
    examples, states, _ = planted.activations(kind)
    return analyse(examples, states.__getitem__, range(planted.LAYERS), SETTINGS)


def judged(kind, correlation_low=0.3, removal=None):
    tables = analysed(kind)[0] | {"removal": pd.DataFrame() if removal is None else removal}
    tables["components"] = tables["components"].assign(held_out_correlation_low=correlation_low)
    return {claim.id: found for claim in CLAIMS if (found := claim.judge(tables, []))}


def test_it_finds_the_layer_the_borderline_and_both_components():
    tables, texts = analysed("two")
    found, claims = tables["components"].iloc[0], judged("two")
    assert (found.layer, found.high, found.clusters) == (planted.LAYER, planted.HIGH, 2)
    assert texts.groupby("part").cluster.nunique().tolist() == [1, 1, 1]
    assert texts.cluster.nunique() == 3
    assert found.stability > 0.9
    assert {words.split(",")[0] for words in tables["clusters"].words} == {"furious", "evidence"}
    for name in ("C3.borderline", "C4.clusters", "C4.orthogonal"):
        assert claims[name].verdict == "supported"
    assert claims["C4.orthogonal"].low < 90 < claims["C4.orthogonal"].high


def test_the_source_offset_is_found_and_removed():
    sources = judged("two")["C2.sources"]
    assert sources.control > 0.95
    assert sources.value == pytest.approx(1 / 3, abs=0.08)


def test_one_component_is_called_one():
    found, claims = analysed("one")[0]["components"].iloc[0], judged("one")
    assert (found.layer, found.high, found.outcome) == (planted.LAYER, planted.HIGH, "one")
    assert claims["C4.clusters"].verdict == "inconclusive"
    assert claims["C4.clusters"].note.startswith("one component")
    assert claims["C4.orthogonal"].verdict == "contradicted"


def test_clusters_that_are_only_sources_are_called_so():
    claims = judged("sources")
    assert claims["C4.clusters"].verdict == "explained_by_control"
    assert claims["C4.clusters"].note == "the clusters are only sources"
    assert claims["C4.orthogonal"].verdict != "supported"


def test_clusters_that_are_only_lengths_are_called_so():
    rng, long = np.random.default_rng(0), np.arange(30) % 2
    vectors = rng.normal(size=(30, 20)) + 9 * np.eye(20)[long]
    facts = examine_clusters(vectors, np.zeros(30), 20 + 200 * long, 3, 99, rng)[1]
    assert facts["outcome"] == "length"


def test_scores_that_follow_only_the_source_have_no_borderline():
    assert judged("none")["C3.borderline"].verdict != "supported"


def test_nothing_is_supported_unless_held_out_scores_can_be_predicted():
    verdicts = {claim.verdict for claim in judged("two", -0.1, removals(1, 0)).values()}
    assert verdicts == {"inconclusive", "measured"}


def test_the_search_averages_pearson_correlations():
    rng = np.random.default_rng(0)
    states, scores = rng.normal(1, 1, (30, 8)), rng.normal(size=30)
    grid = search_borderlines([(0, profiles(states, False))], scores, np.zeros(30), 5, rng).grid
    matrix, high = np.corrcoef(states), scores >= np.sort(scores)[-12]
    np.fill_diagonal(matrix, np.nan)
    expected = [
        np.nanmean(matrix[a][:, b]) for a, b in [(high, ~high), (high, high), (~high, ~high)]
    ]
    row = grid.set_index("high").loc[12, ["across", "within_high", "within_low"]]
    np.testing.assert_allclose(row, expected)


def test_a_borderline_that_is_only_length_does_not_beat_its_shuffles():
    rng, sources = np.random.default_rng(0), np.zeros(200)
    lengths = np.where(np.arange(200) < 20, 2, 100)
    states = 3 * rng.normal(size=30) + 5 * rng.normal(size=(200, 30)) / np.sqrt(lengths)[:, None]
    scores, layers = rng.normal(size=200) - 5 * (lengths == 2), [(0, profiles(states, False))]
    assert search_borderlines(layers, scores, sources, 99, rng).p_value == 0.01
    assert search_borderlines(layers, scores, strata_of(sources, lengths), 99, rng).p_value > 0.05


def test_a_borderline_never_splits_equal_ratings():
    assert borderlines(np.repeat([1, 2, 3, 4], [20, 15, 12, 3])).tolist() == [15, 30]


def test_an_elongated_cloud_is_seldom_taken_for_clusters():
    rng, spreads = np.random.default_rng(0), np.array([8, 3, *[1] * 18])
    clouds = (rng.normal(size=(24, 20)) * spreads for _ in range(40))
    p_values = [cluster(cloud, np.ones((24, 1)), 2, 19, rng).p_value for cloud in clouds]
    assert np.mean(np.array(p_values) <= 0.05) <= 0.125
    assert 0.35 < np.mean(p_values) < 0.7


def test_the_corrected_angle_sees_through_noise():
    rng, labels = np.random.default_rng(0), np.repeat([1, 2], 12)
    means = np.zeros((2, 600))
    means[:, :2] = 7 * np.array([[1, 0], [np.cos(np.pi / 4), np.sin(np.pi / 4)]])
    pair = cluster_angles(means[labels - 1] + rng.normal(size=(24, 600)), labels, 19, rng).iloc[0]
    assert pair.corrected_low < 45 < pair.corrected_high < pair.angle


def test_vectors_are_the_planted_ones_and_never_see_their_texts():
    texts, (_, states, axes) = analysed("two")[1], planted.activations("two")
    states = states[planted.LAYER]
    tested = removal_arms.choose_texts(texts, states, 50, np.random.default_rng(0))
    assert tested.place.is_unique
    assert tested.kind.value_counts().to_dict() == {"other": 50, "high": 30, "near": 20}

    def fit(points):
        return removal_arms.removed_vectors(texts, points, tested, 2, np.random.default_rng(0))

    vectors, moved = fit(states), states.copy()
    units = vectors[0, :2] / np.linalg.norm(vectors[0, :2], axis=1, keepdims=True)
    assert (units @ axes.T).max(0).min() > 0.9
    moved[tested.place[tested.fold == 0]] += 100
    np.testing.assert_array_equal(fit(moved)[0], vectors[0])
    assert not np.allclose(fit(moved)[1], vectors[1])


def removals(first_on_others, second_on_others, random=0.0):
    """Each vector adds an error of 2 on its own cluster, and that given on the other low texts."""
    rng, pieces = np.random.default_rng(0), []
    harms = {
        ("high", 1): [2, 0],
        ("high", 2): [0, 2],
        ("other", 0): [first_on_others, second_on_others],
    }
    for (kind, number), harm in harms.items():
        before = rng.normal(size=200)
        for arm, added in enumerate([0, *harm, *random * rng.uniform(0.5, 1.5, 6)]):
            error = before + added + rng.normal(0, 0.01, 200)
            texts = {"kind": kind, "cluster": number, "place": range(200)}
            pieces.append(pd.DataFrame(texts).assign(arm=arm, error=error))
    return rmse_changes(pd.concat(pieces))


def test_the_change_in_rmse_and_its_standard_error():
    row = removals(1, 0).query("removed == 1 and kind == 'other'").iloc[0]
    errors = np.random.default_rng(1).normal(size=(2000, 200))
    changes = np.sqrt(np.square(errors + 1).mean(1)) - np.sqrt(np.square(errors).mean(1))
    assert row.delta_low < np.sqrt(2) - 1 < row.delta_high
    assert row["sem"] == pytest.approx(changes.std(), rel=0.2)


@pytest.mark.parametrize(
    ("kind", "harms", "removal", "reach"),
    [
        ("two", (1, 0), "supported", "supported"),
        ("two", (1, 1), "supported", "contradicted"),
        ("two", (0, 0), "supported", "contradicted"),
        ("two", (1, 0, 2), "explained_by_control", "explained_by_control"),
        ("sources", (1, 0), "explained_by_control", "explained_by_control"),
        ("one", (1, 0), "inconclusive", "inconclusive"),
    ],
)
def test_verdicts_on_removal(kind, harms, removal, reach):
    claims = judged(kind, removal=removals(*harms))
    assert (claims["C5.removal"].verdict, claims["C5.reach"].verdict) == (removal, reach)
