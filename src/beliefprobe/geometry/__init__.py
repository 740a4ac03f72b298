"""Dimension, similarity, curvature and embeddings of arrays, each with its null."""
