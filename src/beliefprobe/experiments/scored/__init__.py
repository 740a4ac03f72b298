"""Experiments on scored texts: regression, and the components of a high score."""
