"""UMAP (McInnes, Healy and Melville, arXiv:1802.03426), for up to a few thousand points.

The graph, curve and objective are umap-learn's at its defaults. The optimiser differs: it makes an
epoch's moves all at once, in numpy, where umap-learn makes them one by one in kernels that take
far longer to compile than so few points take to lay out. The tests compare the two.
"""

import numpy as np
from jaxtyping import Float

from beliefprobe.geometry.gram import Square, nearest

Plane = Float[np.ndarray, "row 2"]
NEIGHBOURS = 15
"""A point counts as one of its own."""
EPOCHS, NEGATIVE_SAMPLES, MAX_MOVE = 500, 5, 4
# Closeness in the plane is 1 / (1 + A d^2B), the curve for a `min_dist` of 0.1.
A, B = 1.577, 0.895


def fuzzy_graph(squared: Square) -> Square:
    """Computes UMAP's symmetric membership strengths from squared distances."""
    count = min(NEIGHBOURS, len(squared))
    found, distances = nearest(squared, count - 1)
    closest = np.where(distances > 0, distances, np.inf).min(1, keepdims=True)
    beyond = np.maximum(distances - closest, 0)
    # Each point's scale is the one at which its memberships add up to log2(count).
    low, high = np.zeros_like(closest), np.full_like(closest, 1 + beyond.max())
    for _ in range(50):
        scale = (low + high) / 2
        memberships = np.exp(-beyond / scale)
        wide = memberships.sum(1, keepdims=True) > np.log2(count)
        low, high = np.where(wide, low, scale), np.where(wide, scale, high)
    graph = np.zeros_like(squared)
    np.put_along_axis(graph, found, memberships, 1)
    return graph + graph.T - graph * graph.T


def umap(squared: Square, start: Plane, rng: np.random.Generator) -> Plane:
    """Lays the points out in a plane from `start`, by gradient descent with negative sampling."""
    graph = fuzzy_graph(squared)
    heads, tails = graph.nonzero()
    weights = graph[heads, tails]
    # As complex numbers, so that a move is one operation.
    points = 10 * start @ [1, 1j] / np.ptp(start)
    for epoch in range(EPOCHS):
        due = rng.random(len(weights)) < weights
        pulled, pushed = heads[due], heads[due].repeat(NEGATIVE_SAMPLES)
        rate = 1 - epoch / EPOCHS

        gaps = points[pulled] - points[tails[due]]
        squares = np.abs(gaps) ** 2 + 1e-12
        pull = -2 * A * B * squares ** (B - 1) / (1 + A * squares**B)
        _move(points, pulled, pull * gaps, rate)

        gaps = points[pushed] - points[rng.integers(len(points), size=len(pushed))]
        squares = np.abs(gaps) ** 2
        push = 2 * B / ((0.001 + squares) * (1 + A * squares**B))
        # Half, as the pull above moves only one end of each edge.
        _move(points, pushed, push * gaps, rate / 2)
    return np.column_stack([points.real, points.imag])


def _move(points: np.ndarray, rows: np.ndarray, moves: np.ndarray, rate: float) -> None:
    """Adds each move, clipped, to the point in its entry of `rows`."""
    for axis, along in ((points.real, moves.real), (points.imag, moves.imag)):
        axis += rate * np.bincount(rows, along.clip(-MAX_MOVE, MAX_MOVE), len(points))
