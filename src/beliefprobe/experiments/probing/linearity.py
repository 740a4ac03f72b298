"""Each non-linear probe against the logistic one, where both choose among the same layers."""

from pathlib import Path

import pandas as pd

from beliefprobe.engine.job import Job
from beliefprobe.experiments.probing.specs import LinearitySpec
from beliefprobe.experiments.probing.tables import LINEARITY
from beliefprobe.pipeline.fits import View, load_fits
from beliefprobe.pipeline.subsets import CUT_OFF_AS_WRONG, cv_splits, read_examples
from beliefprobe.probes.cv_split import CVSplit
from beliefprobe.probes.nested import select
from beliefprobe.stats.auc import FoldedAuc
from beliefprobe.stats.intervals import columns
from beliefprobe.stats.multiple import holm

COLUMNS = [
    *("subset", "method", "layers", "auc", "logistic_auc"),
    *("lead", "lead_low", "lead_high", "p_value", "status"),
]


def run(job: Job, spec: LinearitySpec) -> None:
    primary, rows = spec.primary, []
    subsets = cv_splits(read_examples(spec.examples.folder), primary)
    subsets.pop(CUT_OFF_AS_WRONG, None)
    for subset, whole in subsets.items():
        for name, nonlinear in spec.nonlinear:
            layers = spec.shared_layers[name]
            view, folders = (subset, primary), (nonlinear.folder, spec.linear.folder)
            split = whole.only(load_fits(spec.linear.folder, layers[0])[view].present)
            row: dict[str, object] = {
                "subset": subset,
                "method": name,
                "layers": " ".join(map(str, layers)),
            }
            if split.status == "ok":
                bent, straight = (_auc(folder, layers, view, split) for folder in folders)
                row |= {"auc": bent.value, "logistic_auc": straight.value}
                row |= columns("lead", bent.minus(straight))
                row["p_value"] = bent.p_value_against(straight)
            rows.append(row | {"status": split.status})
    table = pd.DataFrame(rows, columns=COLUMNS)
    job.save_table(LINEARITY, table.assign(p_holm=table.groupby("subset").p_value.transform(holm)))


def _auc(folder: Path, layers: list[int], view: View, split: CVSplit) -> FoldedAuc:
    fits = [fit for layer in layers if (fit := load_fits(folder, layer)[view].validated)]
    return split.auc(select(fits, split).scores)
