"""Whether high scores have several components, and what removing each does."""
