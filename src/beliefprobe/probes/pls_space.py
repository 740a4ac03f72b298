"""Partial least squares against one label. One fit holds every smaller number of components."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Bool, Float


@dataclass(frozen=True)
class PlsSpace:
    """The PLS components of the training rows."""

    rotations: Float[np.ndarray, "component feature"]
    """Standardised features times these give the coordinates, as scikit-learn's `x_rotations_`."""
    coordinates: Float[np.ndarray, "component row"]


def fit_pls(
    features: Float[np.ndarray, "row feature"], labels: Bool[np.ndarray, " row"], components: int
) -> PlsSpace:
    """Fits PLS1 (Wold et al., 2001) to standardised features.

    It stops early where no covariance with the label is left.
    """
    rows, width = features.shape
    components = min(components, rows - 1, width)
    directions, rotations = np.zeros((2, components, width))
    coordinates, energies = np.zeros((components, rows)), np.zeros(components)
    residual = labels - labels.mean()
    for found in range(components):
        left = np.linalg.norm(residual)
        # Deflating the label alone gives the same directions, without rewriting the features.
        direction = (residual / left).astype(features.dtype) @ features if left else np.zeros(width)
        direction = direction - (directions[:found] @ direction) @ directions[:found]
        length = np.linalg.norm(direction)
        if length < 1e-4 * np.sqrt(width) or left < 1e-10:
            return PlsSpace(rotations[:found], coordinates[:found])
        directions[found] = direction / length
        projection = features @ directions[found].astype(features.dtype)
        overlap = coordinates[:found] @ projection / energies[:found]
        rotations[found] = directions[found] - overlap @ rotations[:found]
        new = coordinates[found] = projection - overlap @ coordinates[:found]
        energies[found] = new @ new
        residual = residual - new * (new @ residual / energies[found])
    return PlsSpace(rotations, coordinates)
