"""The jobs that all experiments share, from rows to activations and probes."""
