"""The detector's jobs: nested fits, their tables, and the export."""
