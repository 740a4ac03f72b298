"""The planted-direction null: real states whose classes differ by one shift and nothing else."""

from collections.abc import Callable

import numpy as np

from beliefprobe.geometry.directions import Labels, mean_difference
from beliefprobe.geometry.gram import Points

BISECTIONS = 7


def plant_direction(points: Points, labels: Labels, new_labels: Labels, size: float) -> Points:
    """Removes the classes' mean difference, then adds `size` times it where `new_labels` is true.

    The scatter within the classes stays as it was.
    """
    steps = (size * new_labels - labels.astype(float)).astype(points.dtype)
    return points + np.outer(steps, mean_difference(points, labels).astype(points.dtype))


def size_for_auc(auc_at: Callable[[float], float], target: float, max_size: float) -> float:
    """Finds the size of the planted shift at which a probe reaches the `target` AUC.

    Each step fits the probe again, so there are few. A target out of reach gives an end of the
    range, where a root finder would raise.
    """
    low, high = 0.0, max_size
    for _ in range(BISECTIONS):
        middle = (low + high) / 2
        if auc_at(middle) < target:
            low = middle
        else:
            high = middle
    return (low + high) / 2
