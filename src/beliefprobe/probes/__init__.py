"""Probes, text baselines and nested selection, on arrays."""
