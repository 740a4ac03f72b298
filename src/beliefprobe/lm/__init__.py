"""The only part that touches transformers: load, tokenise, capture, decode, intervene."""

# Raise it when states, texts or likelihoods change: see `code_digest` in engine/keys.py.
RESULTS_VERSION = 1
