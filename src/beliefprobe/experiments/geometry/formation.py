"""How states within the question come to resemble the class centroids at the prompt's end."""

import numpy as np
import pandas as pd

from beliefprobe.experiments.geometry.names import GIVEN_RESPONSES
from beliefprobe.experiments.geometry.scope import Scope, Tables, no_figure
from beliefprobe.experiments.geometry.traces import QUESTION_SHARES, Traces
from beliefprobe.probes.cv_split import CVSplit
from beliefprobe.stats.intervals import columns

PLACES = [*(f"{share}%" for share in QUESTION_SHARES), "end"]


def maps(scope: Scope, traces: Traces) -> Tables:
    if traces.cosines is None:
        return no_figure(GIVEN_RESPONSES, "formation")
    design, rows = scope.take(traces.places).design, []
    for place, by_layer in zip(PLACES, traces.cosines.transpose(2, 1, 0, 3), strict=True):
        present = design.only(np.isfinite(by_layer[0, :, 0]))
        for layer, cosines in zip(scope.layers, by_layer, strict=True):
            figures = _cell(present, cosines) if present.status == "ok" else {}
            count = {"n": int(present.labelled.sum()), "status": present.status}
            rows.append({"layer": layer, "place": place} | figures | count)
    return {"formation": pd.DataFrame(rows)}


def _cell(design: CVSplit, cosines: np.ndarray) -> dict[str, float]:
    wrong, correct, *shuffled = cosines.T
    lean = correct - wrong
    return {
        "to_correct": correct[design.labels == 1].mean(),
        "to_wrong": wrong[design.labels == 0].mean(),
        "value": _toward_own_class(design, lean),
        "null": _toward_own_class(design, shuffled[1] - shuffled[0]),
        **columns("auc", design.auc(lean).interval()),
    }


def _toward_own_class(design: CVSplit, lean: np.ndarray) -> float:
    """Within folds: each has centroids of its own, which lean all of its texts alike."""
    folds = (design.only(design.folds == fold).labels for fold in design.judged_folds)
    return float(np.mean([lean[each == 1].mean() - lean[each == 0].mean() for each in folds]) / 2)
