"""Each experiment's stages, which join the other parts into tidy tables."""
