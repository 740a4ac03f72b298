import numpy as np
import pytest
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


def test_umap_agrees_with_umap_learn(monkeypatch):
    # As plain Python, since compiling it takes half a minute.
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")
    library = pytest.importorskip("umap.umap_")
    squared = squared_distances(gram_of(DIGITS))
    graph = library.fuzzy_simplicial_set(np.sqrt(squared), 15, None, "precomputed")[0]
    assert fuzzy_graph(squared) == pytest.approx(graph.toarray(), abs=1e-4)
    assert library.find_ab_params(1, 0.1) == pytest.approx((A, B), abs=1e-3)


def test_both_planes_keep_the_neighbours_of_handwritten_digits():
    for plane in embed(gram_of(DIGITS), seed=0).values():
        assert trustworthiness(DIGITS, plane, n_neighbors=10) > 0.96
