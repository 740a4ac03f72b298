"""Typed settings: the single source of defaults, schema and config reference."""
