"""From files, hub sets and generators to one table of examples."""
