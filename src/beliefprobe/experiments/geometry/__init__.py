"""The shape of the activations: `trace` reads single tokens, and `measure` makes the tables."""
