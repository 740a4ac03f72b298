"""The only part that touches transformers: load, tokenise, capture, decode, intervene."""
