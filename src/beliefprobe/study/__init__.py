"""Puts the pipeline, the experiments and the report together into one run."""
