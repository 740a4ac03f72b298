import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform
from sklearn.datasets import load_digits
from sklearn.manifold import trustworthiness

from beliefprobe.geometry.embedding import embed, neighbour_agreement
from beliefprobe.geometry.gram import gram_of, squared_distances
from beliefprobe.geometry.umap import A, B, fuzzy_graph

DIGITS = load_digits().data[:150] + np.random.default_rng(0).normal(0, 0.01, (150, 64))


def test_planted_clusters_part_in_both_planes_and_unrelated_labels_do_not():
    rng, rows = np.random.default_rng(0), np.arange(120)
    clusters, unrelated = rows % 2 == 0, rows < 60
    planes = embed(gram_of(rng.normal(size=(120, 30)) + 1.5 * clusters[:, None]), seed=0)
    assert list(planes) == ["t-SNE", "UMAP"]
    for plane in planes.values():
        value, null = neighbour_agreement(plane, clusters, rows, rng)
        assert value > 0.95 > 0.6 > null.high
        value, null = neighbour_agreement(plane, unrelated, rows, rng)
        assert null.low < value < null.high


def test_rows_with_one_prompt_are_not_neighbours():
    rng, prompts = np.random.default_rng(0), np.arange(400) // 20
    plane = prompts[:, None] + rng.normal(0, 0.01, (400, 2))
    assert neighbour_agreement(plane, prompts % 2 == 0, prompts, rng)[0] == 0


@pytest.fixture
def umap_learn(monkeypatch):
    # As plain Python, since compiling it takes half a minute.
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")
    return pytest.importorskip("umap.umap_")


def test_umap_has_the_graph_and_curve_of_umap_learn(umap_learn):
    squared = squared_distances(gram_of(DIGITS))
    graph = umap_learn.fuzzy_simplicial_set(np.sqrt(squared), 15, None, "precomputed")[0]
    assert fuzzy_graph(squared) == pytest.approx(graph.toarray(), abs=1e-4)
    assert umap_learn.find_ab_params(1, 0.1) == pytest.approx((A, B), abs=1e-3)


def umap_loss(graph, plane):
    """What UMAP's negative sampling minimises: five repulsions for two attractions."""
    strengths, degrees = squareform(graph, checks=False), graph.sum(1)
    repulsions = squareform(5 * (degrees[:, None] + degrees) / (4 * len(graph)), checks=False)
    closeness = 1 / (1 + A * pdist(plane) ** (2 * B))
    return -(strengths * np.log(closeness) + repulsions * np.log1p(-closeness)).sum()


# Uncompiled, umap-learn's random numbers overflow with a warning.
@pytest.mark.filterwarnings("ignore")
def test_umap_lays_points_out_as_well_as_umap_learn(umap_learn):
    points = DIGITS[:60]
    library = umap_learn.UMAP(random_state=0).fit(points)
    graph, theirs = library.graph_.toarray(), library.embedding_
    ours = [embed(gram_of(points), seed)["UMAP"] for seed in range(3)]
    loss = np.mean([umap_loss(graph, plane) for plane in ours])
    assert loss == pytest.approx(umap_loss(graph, theirs), rel=0.03)
    trust = np.mean([trustworthiness(points, plane, n_neighbors=10) for plane in ours])
    assert trust == pytest.approx(trustworthiness(points, theirs, n_neighbors=10), abs=0.02)


def test_both_planes_keep_the_neighbours_of_handwritten_digits():
    for plane in embed(gram_of(DIGITS), seed=0).values():
        assert trustworthiness(DIGITS, plane, n_neighbors=10) > 0.96
