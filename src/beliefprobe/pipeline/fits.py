"""The file that a probe job leaves: one layer's nested fits, for each subset and position."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from beliefprobe.core.atomic import writing
from beliefprobe.probes.nested import Validated

View = tuple[str, str]
"""A subset and a position."""


@dataclass(frozen=True)
class Fit:
    """One layer's nested cross-validation, for one subset and position."""

    present: np.ndarray
    """Which rows have this position."""
    validated: Validated | None
    """None where there are too few examples."""


def save_fits(folder: Path, layer: int, fits: dict[View, Fit]) -> None:
    """Writes a layer's fits as one file of arrays."""
    arrays: dict[str, np.ndarray] = {}
    for (subset, position), fit in fits.items():
        parts = {"present": fit.present} | (vars(fit.validated) if fit.validated else {})
        arrays |= {f"{subset}/{position}/{name}": array for name, array in parts.items()}
    with writing(folder / f"{layer}.npz") as draft:
        np.savez(draft, allow_pickle=False, **arrays)


def load_fits(folder: Path, layer: int) -> dict[View, Fit]:
    """Reads the file that `save_fits` wrote."""
    views: dict[View, dict[str, np.ndarray]] = {}
    with np.load(folder / f"{layer}.npz") as arrays:
        for key, array in arrays.items():
            subset, position, name = key.split("/")
            views.setdefault((subset, position), {})[name] = array
    return {
        view: Fit(parts.pop("present"), Validated(**parts) if parts else None)
        for view, parts in views.items()
    }
