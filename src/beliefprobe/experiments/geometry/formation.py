"""How states within the question come to resemble the class centroids at the prompt's end."""

import numpy as np
import pandas as pd

from beliefprobe.experiments.geometry.names import GIVEN_RESPONSES
from beliefprobe.experiments.geometry.samples import Tables, no_estimate
from beliefprobe.experiments.geometry.traces import QUESTION_SHARES, Traces
from beliefprobe.pipeline.probed_data import ProbedData
from beliefprobe.probes.cv_split import CVSplit
from beliefprobe.stats.intervals import columns

PLACES = [*(f"{share}%" for share in QUESTION_SHARES), "end"]


def maps(data: ProbedData, traces: Traces) -> Tables:
    if traces.cosines is None:
        return no_estimate(GIVEN_RESPONSES, "formation")
    split, rows = data.take(traces.places).split, []
    for place, by_layer in zip(PLACES, traces.cosines.transpose(2, 1, 0, 3), strict=True):
        present = split.only(np.isfinite(by_layer[0, :, 0]))
        for layer, cosines in zip(data.store.layers, by_layer, strict=True):
            figures = _cell(present, cosines) if present.status == "ok" else {}
            count = {"n": int(present.labelled.sum()), "status": present.status}
            rows.append({"layer": layer, "place": place} | figures | count)
    return {"formation": pd.DataFrame(rows)}


def _cell(split: CVSplit, cosines: np.ndarray) -> dict[str, float]:
    wrong, correct, *shuffled = cosines.T
    lean = correct - wrong
    return {
        "to_correct": correct[split.labels == 1].mean(),
        "to_wrong": wrong[split.labels == 0].mean(),
        "value": _toward_own_class(split, lean),
        "null": _toward_own_class(split, shuffled[1] - shuffled[0]),
        **columns("auc", split.auc(lean).interval()),
    }


def _toward_own_class(split: CVSplit, lean: np.ndarray) -> float:
    """Within folds: each has centroids of its own, which lean all of its texts alike."""
    folds = (split.only(split.folds == fold).labels for fold in split.judged_folds)
    return float(np.mean([lean[each == 1].mean() - lean[each == 0].mean() for each in folds]) / 2)
