"""Where a probe can tell right answers from wrong ones, beside its controls."""
