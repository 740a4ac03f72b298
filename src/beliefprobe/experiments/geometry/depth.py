"""Intrinsic dimension by layer, and the measures by layer summed up in three phases of depth."""

from functools import lru_cache, partial

import numpy as np
import pandas as pd

from beliefprobe.config.paper import PAPER_K
from beliefprobe.experiments.geometry.names import EARLY, LATE, MIDDLE
from beliefprobe.experiments.geometry.samples import MAX_PAIRED, Tables
from beliefprobe.geometry.gram import gaussian_twin, gram_of, random_rotation, without_repeats
from beliefprobe.geometry.intrinsic import MIN_POINTS, intrinsic_dimension
from beliefprobe.pipeline.probed_data import ProbedData
from beliefprobe.stats.intervals import UNKNOWN, columns_with_null

PHASES = {EARLY: 0.3, MIDDLE: 0.7, LATE: 1.0}
FIGURES = list(columns_with_null(UNKNOWN, UNKNOWN))


def dimensions(data: ProbedData) -> Tables:
    data, rng, rows = data.at_most(MAX_PAIRED), data.rng(), []
    rotation = lru_cache(1)(partial(random_rotation, rng=rng))
    for layer in data.store.layers:
        gram = without_repeats(gram_of(data.states(layer)))
        figures, status = [UNKNOWN, UNKNOWN], f"too few distinct states, of {MIN_POINTS} needed"
        if len(gram) >= MIN_POINTS:
            twin = gaussian_twin(gram, rotation(len(gram)))
            figures = [intrinsic_dimension(each, rng) for each in (gram, twin)]
            status = "ok"
        rows.append(
            {"layer": layer} | columns_with_null(*figures) | {"n": len(gram), "status": status}
        )
    return {"intrinsic_dimension": pd.DataFrame(rows)}


def phases(tables: Tables, depth: int) -> Tables:
    """Bounds are averaged like values, which is right if layers err together and wide if not."""

    def phase(layers: pd.Series) -> np.ndarray:
        return np.array(list(PHASES))[np.searchsorted(list(PHASES.values()), (layers + 1) / depth)]

    sweep, pairs = tables["layer_sweep"], tables["direction_similarity"]
    within = (pairs.layer < pairs.other_layer) & (phase(pairs.layer) == phase(pairs.other_layer))
    measures = {
        "auc": sweep[sweep.k == PAPER_K],
        "intrinsic_dimension": tables["intrinsic_dimension"].dropna(),
        "direction_similarity": pairs[within],
    }
    rows = []
    for measure, table in measures.items():
        for name in PHASES:
            own = table[phase(table.layer) == name]
            status = "ok" if len(own) else "too few layers"
            rows.append(
                {"measure": measure, "phase": name, **own[FIGURES].mean(), "status": status}
            )
    return {"phases": pd.DataFrame(rows)}
