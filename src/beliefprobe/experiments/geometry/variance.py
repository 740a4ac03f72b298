"""The spectrum of belief states and of traces, on the same texts and so with equal counts."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from beliefprobe.experiments.geometry.pieces import NO_VARIANCE, Pieces
from beliefprobe.experiments.geometry.traces import Traces
from beliefprobe.geometry import spectrum
from beliefprobe.geometry.gram import Points, gram_of
from beliefprobe.pipeline.probed_data import ProbedData
from beliefprobe.probes.base import Scaler
from beliefprobe.stats.intervals import columns_with_null

Columns = dict[str, Any]


def measure_spectra(data: ProbedData, traces: Traces) -> Pieces:
    """Computes the cumulative variance and the participation ratio of each kind of state."""
    sample, layer, rng = data.take(traces.places), data.usual_layer, data.rng()
    units = {"prompt_end": sample.states(layer, "prompt_end")}
    if traces.sampled is not None:
        units["response_mean"] = sample.states(layer, "response_mean")
        # Only one from each text, as tokens of the same text are not independent.
        units["response_token"] = traces.sampled[:, 0]
    curves, ratios = [], []
    for scaling, unit, label in product(("raw", "standardised"), units, (1, 0)):
        points = units[unit][sample.split.labels == label]
        key = {"layer": layer, "scaling": scaling, "unit": unit, "label": label}
        if not gram_of(points).any():
            unmeasured = pd.DataFrame([key | {"status": NO_VARIANCE}])
            curves.append(unmeasured)
            ratios.append(unmeasured)
            continue
        if scaling == "standardised":
            Scaler.fit_in_place(points)
        curve, ratio = _curve_and_ratio(points, rng)
        curves.append(pd.DataFrame(key | curve))
        ratios.append(pd.DataFrame([key | ratio]))
    return {"spectrum": pd.concat(curves), "participation": pd.concat(ratios)}


def _curve_and_ratio(points: Points, rng: np.random.Generator) -> tuple[Columns, Columns]:
    gram, null_gram = gram_of(points), gram_of(spectrum.uncorrelated(points, rng))
    rank = min(len(points) - 1, points.shape[1])
    shares = spectrum.cumulative_variance(gram)[:rank]
    curve = {
        "components": np.arange(1, rank + 1),
        "value": shares,
        "null": spectrum.cumulative_variance(null_gram)[:rank],
        "n": len(points),
        "status": "ok",
    }
    plain, bootstrap_mean, bootstrap_sd = spectrum.plain_ratio(gram, rng)
    corrected = spectrum.corrected_ratio(gram)
    ratio = columns_with_null(corrected, spectrum.corrected_ratio(null_gram)) | {
        "plain": plain,
        "bootstrap_mean": bootstrap_mean,
        "bootstrap_sd": bootstrap_sd,
        "components_90": spectrum.components_needed(shares),
        "n": len(points),
        "status": "ok" if np.isfinite(corrected.value) else "too few distinct states",
    }
    return curve, ratio
