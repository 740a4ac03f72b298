"""Probes moved between data sets, between models, and from given answers to own ones."""
