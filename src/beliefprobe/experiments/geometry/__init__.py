"""The shape of the activations: `trace` reads single tokens, and `geometry` makes the tables."""
