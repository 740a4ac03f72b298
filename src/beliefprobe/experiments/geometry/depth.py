"""Intrinsic dimension by layer, and the measures by layer summed up in three phases of depth."""

from functools import lru_cache, partial

import numpy as np
import pandas as pd

from beliefprobe.config.paper import PAPER_K
from beliefprobe.experiments.geometry.names import EARLY, LATE, MIDDLE
from beliefprobe.experiments.geometry.pieces import Pieces
from beliefprobe.experiments.geometry.samples import MAX_PAIRED
from beliefprobe.geometry.gram import gaussian_twin, gram_of, random_rotation, without_repeats
from beliefprobe.geometry.intrinsic import MIN_POINTS, intrinsic_dimension
from beliefprobe.pipeline.probed_data import ProbedData
from beliefprobe.stats.intervals import UNKNOWN, columns_with_null

PHASE_ENDS = {EARLY: 0.3, MIDDLE: 0.7, LATE: 1.0}
"""As shares of the model's depth."""
ESTIMATE_COLUMNS = list(columns_with_null(UNKNOWN, UNKNOWN))


def measure_intrinsic_dimension(data: ProbedData) -> Pieces:
    """Estimates each layer's dimension (Levina and Bickel, 2004), beside that of a Gaussian."""
    data, rng, rows = data.at_most(MAX_PAIRED), data.rng(), []
    # Layers with equally many distinct states share one rotation, which is costly to draw.
    rotation = lru_cache(1)(partial(random_rotation, rng=rng))
    for layer in data.store.layers:
        gram = without_repeats(gram_of(data.states(layer)))
        if len(gram) >= MIN_POINTS:
            twin = gaussian_twin(gram, rotation(len(gram)))
            value, null = intrinsic_dimension(gram, rng), intrinsic_dimension(twin, rng)
            status = "ok"
        else:
            value = null = UNKNOWN
            status = f"too few distinct states, of {MIN_POINTS} needed"
        estimates = columns_with_null(value, null)
        rows.append({"layer": layer, **estimates, "n": len(gram), "status": status})
    return {"intrinsic_dimension": pd.DataFrame(rows)}


def summarise_phases(measured: Pieces, depth: int) -> Pieces:
    """Averages the measures by layer over each phase of the model's depth.

    Bounds are averaged like values, which is right if layers err together and wide if not.
    """

    def phase_of(layers: pd.Series) -> np.ndarray:
        indices = np.searchsorted(list(PHASE_ENDS.values()), (layers + 1) / depth)
        return np.array(list(PHASE_ENDS))[indices]

    sweep, pairs = measured["layer_sweep"], measured["direction_similarity"]
    in_one_phase = phase_of(pairs.layer) == phase_of(pairs.other_layer)
    by_measure = {
        "auc": sweep[sweep.k == PAPER_K],
        "intrinsic_dimension": measured["intrinsic_dimension"].dropna(),
        "direction_similarity": pairs[(pairs.layer < pairs.other_layer) & in_one_phase],
    }
    rows = []
    for measure, by_layer in by_measure.items():
        for phase in PHASE_ENDS:
            in_phase = by_layer[phase_of(by_layer.layer) == phase]
            means = in_phase[ESTIMATE_COLUMNS].mean()
            status = "ok" if len(in_phase) else "too few layers"
            rows.append({"measure": measure, "phase": phase, **means, "status": status})
    return {"phases": pd.DataFrame(rows)}
