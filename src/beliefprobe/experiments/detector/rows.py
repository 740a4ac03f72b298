"""Single rows worth a look: confident errors, rows to label next, and the classes in 3-D."""

import numpy as np
import pandas as pd

from beliefprobe.core.store import NAME, Store
from beliefprobe.detection.scorer import View
from beliefprobe.engine.job import Job
from beliefprobe.probes.base import Scaler
from beliefprobe.probes.cv_split import CVSplit
from beliefprobe.probes.pls_space import fit_pls

ERRORS_LISTED, ROWS_TO_LABEL, POINTS_SHOWN = 10, 100, 400
TEXTS = ["id", "prompt", "response"]


def confident_errors(examples: pd.DataFrame) -> pd.DataFrame:
    return examples[examples.label == 0].nlargest(ERRORS_LISTED, "p_held_out")[
        [*TEXTS, "p_held_out"]
    ]


def worth_labelling(examples: pd.DataFrame) -> pd.DataFrame:
    """The unlabelled rows that it is least sure of, one from each group."""
    rows = examples[examples.label.isna() & examples.p_correct.notna() & ~examples.cut_off]
    ordered = rows.sort_values("p_correct", key=lambda p: (p - 0.5).abs(), kind="stable")
    return ordered.drop_duplicates("group").head(ROWS_TO_LABEL)


def class_view(job: Job, split: CVSplit, view: View) -> pd.DataFrame:
    """Held-out rows only: PLS pulls apart the classes of its own rows even in noise."""
    states = Store(job.inputs["store"] / NAME).read(*view)
    held_out = np.isin(split.folds, split.judged_folds[1::2])
    train, shown = split.labelled & ~held_out, np.flatnonzero(split.labelled & held_out)
    shown, features = np.random.default_rng(0).permutation(shown)[:POINTS_SHOWN], states[train]
    scaler = Scaler.fit_in_place(features)
    rotations = fit_pls(features, split.correct[train], 3).rotations
    points = pd.DataFrame(scaler.apply(states[shown]) @ rotations.T)
    points = points.reindex(columns=range(3), fill_value=0.0).set_axis(list("xyz"), axis=1)
    return points.assign(label=split.correct[shown].astype(int), position=view[0], layer=view[1])
