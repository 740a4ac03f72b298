"""Checks that a machine can run a study, before the study spends time on it."""
