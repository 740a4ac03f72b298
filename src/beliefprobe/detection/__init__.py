"""Fitting, saving and running the detector. `beliefprobe.detector` is its public face."""
