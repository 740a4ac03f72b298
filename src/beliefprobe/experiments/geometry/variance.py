"""The spectrum of belief states and of traces, on the same texts and so with equal counts."""

from itertools import product

import numpy as np
import pandas as pd

from beliefprobe.experiments.geometry.samples import NO_VARIANCE, Tables
from beliefprobe.experiments.geometry.traces import Traces
from beliefprobe.geometry import spectrum
from beliefprobe.geometry.gram import Points, gram_of
from beliefprobe.pipeline.probed_data import ProbedData
from beliefprobe.probes.base import Scaler
from beliefprobe.stats.intervals import columns_with_null


def spectra(data: ProbedData, traces: Traces) -> Tables:
    sample, layer, rng = data.take(traces.places), data.usual_layer, data.rng()
    units = {"prompt_end": sample.states(layer, "prompt_end")}
    if traces.sampled is not None:
        units["response_mean"] = sample.states(layer, "response_mean")
        # One a text: tokens of the same text are not independent.
        units["response_token"] = traces.sampled[:, 0]
    curves: list[pd.DataFrame] = []
    ratios: list[pd.DataFrame] = []
    for scaling, unit, label in product(("raw", "standardised"), units, (1, 0)):
        points = units[unit][sample.split.labels == label]
        whose = {"layer": layer, "scaling": scaling, "unit": unit, "label": label}
        if not gram_of(points).any():
            for rows in (curves, ratios):
                rows.append(pd.DataFrame([whose | {"status": NO_VARIANCE}]))
            continue
        if scaling == "standardised":
            Scaler.fit_in_place(points)
        curve, ratio = _measure(points, rng)
        curves.append(pd.DataFrame(whose | curve))
        ratios.append(pd.DataFrame([whose | ratio]))
    return {"spectrum": pd.concat(curves), "participation": pd.concat(ratios)}


def _measure(points: Points, rng: np.random.Generator) -> tuple[dict, dict]:
    gram, null = gram_of(points), gram_of(spectrum.uncorrelated(points, rng))
    rank = min(len(points) - 1, points.shape[1])
    shares, null_shares = (spectrum.cumulative_variance(each)[:rank] for each in (gram, null))
    curve = {"components": np.arange(1, rank + 1), "value": shares, "null": null_shares}
    plain = spectrum.plain_ratio(gram, rng)
    corrected = spectrum.corrected_ratio(gram)
    ratio = (
        columns_with_null(corrected, spectrum.corrected_ratio(null))
        | dict(zip(("plain", "bootstrap_mean", "bootstrap_sd"), plain, strict=True))
        | {"components_90": spectrum.components_needed(shares), "n": len(points)}
    )
    status = "ok" if np.isfinite(corrected.value) else "too few distinct states"
    return curve | {"n": len(points), "status": "ok"}, ratio | {"status": status}
