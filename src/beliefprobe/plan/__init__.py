"""Keys, job specs and resource estimates: what the Snakefile asks."""
