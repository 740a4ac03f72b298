"""How states within the question come to resemble the class centroids at the prompt's end."""

import numpy as np
import pandas as pd
from jaxtyping import Float

from beliefprobe.experiments.geometry.names import GIVEN_RESPONSES
from beliefprobe.experiments.geometry.pieces import Pieces, no_estimate
from beliefprobe.experiments.geometry.traces import QUESTION_SHARES, Traces
from beliefprobe.pipeline.probed_data import ProbedData
from beliefprobe.pipeline.result_rows import count_columns
from beliefprobe.probes.cv_split import CVSplit
from beliefprobe.stats.intervals import columns

PLACES = [*(f"{share}%" for share in QUESTION_SHARES), "end"]


def measure_formation(data: ProbedData, traces: Traces) -> Pieces:
    """Summarises the traced cosines to the centroids, at each layer and place in the question."""
    if traces.cosines is None:
        return no_estimate(GIVEN_RESPONSES, "formation")
    split, rows = data.take(traces.places).split, []
    for place_index, place in enumerate(PLACES):
        at_place = traces.cosines[:, :, place_index]
        present = split.only(np.isfinite(at_place[:, 0, 0]))
        count = count_columns(present)
        for layer_index, layer in enumerate(data.store.layers):
            cosines = at_place[:, layer_index]
            estimates = _summarise(present, cosines) if present.status == "ok" else {}
            rows.append({"layer": layer, "place": place} | estimates | count)
    return {"formation": pd.DataFrame(rows)}


def _summarise(split: CVSplit, cosines: Float[np.ndarray, "text centroid"]) -> dict[str, float]:
    to_wrong, to_correct, to_shuffled_wrong, to_shuffled_correct = cosines.T
    difference = to_correct - to_wrong
    return {
        "to_correct": to_correct[split.labels == 1].mean(),
        "to_wrong": to_wrong[split.labels == 0].mean(),
        "value": _toward_own_class(split, difference),
        "null": _toward_own_class(split, to_shuffled_correct - to_shuffled_wrong),
        **columns("auc", split.auc(difference).interval()),
    }


def _toward_own_class(split: CVSplit, difference: np.ndarray) -> float:
    """Compares the classes within folds, as each fold's centroids shift all its texts alike."""
    gaps = []
    for fold in split.judged_folds:
        labels = split.only(split.folds == fold).labels
        gaps.append(difference[labels == 1].mean() - difference[labels == 0].mean())
    return float(np.mean(gaps) / 2)
