"""Each experiment's answers in plain words, and the tables that the page shows."""
