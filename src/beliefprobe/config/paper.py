"""The PLS probe's settings in "The Confidence Manifold", for every experiment that reuses them."""

from typing import Any

PAPER_K = 5
"""The number of PLS components of the paper's probe and detector."""
PAPER_COMPARISON_K = 8
"""The number of components in which it compares classifiers and measures curvature."""
PAPER_C = 0.1
"""The inverse strength of logistic regression's penalty."""
PAPER_GRID: list[dict[str, Any]] = [{"k": PAPER_K, "C": PAPER_C}]
"""A grid of that one setting, for the PLS or the centroid probe."""
