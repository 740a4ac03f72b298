"""Each baseline beside the 8-D PLS logistic probe that has read as much of the text as it has."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from beliefprobe.experiments.baselines import classifiers, unsupervised
from beliefprobe.experiments.baselines.outputs import SEMANTIC
from beliefprobe.pipeline.controls import control_probes
from beliefprobe.pipeline.probed_data import ProbedData
from beliefprobe.pipeline.result_rows import (
    Row,
    auc_columns,
    count_columns,
    tabulate,
    with_interval,
)
from beliefprobe.probes.cv_split import CVSplit
from beliefprobe.probes.nested import validate
from beliefprobe.stats.intervals import columns
from beliefprobe.stats.multiple import holm

COLUMNS = [
    *("position", "method", "family", *with_interval("auc")),
    *(*with_interval("probe_auc", "lead"), "p_value", "p_holm", "tied"),
]


def rivals(primary: ProbedData, at_response: ProbedData, outputs: pd.DataFrame) -> pd.DataFrame:
    """`at_response` is `primary` itself unless that is read before the model answers."""
    rows = list(_on_states(primary))
    if SEMANTIC in outputs:
        rows += _on_outputs(primary, outputs[[SEMANTIC]], "sampling")
    if len((one_pass := outputs.drop(columns=SEMANTIC, errors="ignore")).columns):
        rows += _on_outputs(at_response, one_pass, "output")
    table = tabulate(rows, COLUMNS)
    tested = table.p_value.dropna()
    return table.assign(p_holm=pd.Series(holm(tested), tested.index))


def _on_states(data: ProbedData) -> Iterator[Row]:
    split, about = data.split, {"position": data.position}
    families = {
        "classifier": (classifiers.score, list(classifiers.CLASSIFIERS)),
        "unsupervised": (unsupervised.score, list(unsupervised.MEASURES)),
    }
    scores: dict[str, np.ndarray] = {}
    for family, (probe, methods) in families.items():
        if split.status == "ok":
            found = data.scores(probe, [{"method": method} for method in methods])
            scores |= dict(zip(methods, found, strict=True))
        for method in methods:
            if split.status != "ok":
                figures = count_columns(split)
            elif method == "logistic":
                figures = auc_columns(split, scores[method])
            else:
                figures = beside_probe(split, scores[method], scores["logistic"])
            yield about | {"method": method, "family": family} | figures


def _on_outputs(data: ProbedData, outputs: pd.DataFrame, family: str) -> Iterator[Row]:
    split, about = data.split, {"position": data.position, "family": family}
    if split.status != "ok":
        yield from (about | {"method": method} | count_columns(split) for method in outputs)
        return
    probe = data.scores(classifiers.score, classifiers.PROBE)[0]
    for method, column in outputs.loc[data.examples.index].items():
        row = {"method": method, "tied": column.value_counts(normalize=True).max()}
        yield about | row | beside_probe(split, column.to_numpy(), probe)
    if family == "output":
        # The probe learns from labels and the outputs do not, so labels alone may give its lead.
        for method, control in control_probes(data.examples, data.position).items():
            figures = beside_probe(split, validate(*control, split).scores, probe)
            yield about | {"method": method, "family": "text"} | figures


def beside_probe(split: CVSplit, scores: np.ndarray, probe: np.ndarray) -> Row:
    """On the rows that have a score."""
    split = split.only(~np.isnan(scores))
    if split.status != "ok":
        return count_columns(split)
    reference, baseline = split.auc(probe), split.auc(scores)
    paired = columns("probe_auc", reference.interval()) | columns("lead", reference.minus(baseline))
    return auc_columns(split, scores) | paired | {"p_value": reference.p_value_against(baseline)}
