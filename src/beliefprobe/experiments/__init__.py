"""The experiments, one folder each. docs/extending.md says what a folder holds."""

EXPERIMENTS = [
    "probing",
    "scores",
    "steering",
    "detector",
    "erasure",
    "geometry",
    "baselines",
    "transfer",
    "finetune",
    "components",
]
"""In the report's order. Each also has its rules in `workflow/rules/<name>.smk`."""
