"""Whether a direction can be removed, and what the model loses with it."""
