"""Which texts train, validate and test, and why a data set may be too small for that."""

from dataclasses import dataclass
from math import ceil
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from beliefprobe.data.folds import FOLDS, LEAVE_ONE_OUT_UP_TO, link_groups

Rows = NDArray[np.intp]
WHOLE = "all"
"""The split that trains on every text."""
FEWEST_TO_TRAIN = 20
OK = "ok"


@dataclass(frozen=True)
class Split:
    name: str
    held_out: str
    train: Rows
    """Only rows with a score."""
    test: Rows
    status: str


def read_examples(folder: Path) -> pd.DataFrame:
    return pd.read_parquet(folder / "examples.parquet")


def splits_of(examples: pd.DataFrame) -> dict[str, Split]:
    """One for each fold, named by its number, and then `WHOLE`."""
    splits = {}
    for name in [*map(str, sorted(set(examples.fold))), WHOLE]:
        tested = examples.fold.astype(str) == name
        train = np.flatnonzero(~tested & examples.score.notna())
        groups = examples.given_group[tested]
        is_named = len(groups) and groups.notna().all() and groups.nunique() == 1
        held_out = groups.iloc[0] if is_named else "" if name == WHOLE else f"fold {name}"
        status = _status(examples.score.iloc[train])
        if status == OK and len(inner_folds(examples, train)) < 2:
            status = "the training texts share one prompt, so none can be left out to choose by"
        splits[name] = Split(name, held_out, train, np.flatnonzero(tested), status)
    return splits


def inner_folds(examples: pd.DataFrame, train: Rows) -> list[tuple[Rows, Rows]]:
    """Leaves out each training fold in turn, so that settings are chosen for a new source."""
    folds = examples.fold.to_numpy()[train]
    if len(set(folds)) < 2:
        folds = _units(examples, train) % FOLDS
    return [(train[folds != fold], train[folds == fold]) for fold in np.unique(folds)]


def set_aside(examples: pd.DataFrame, train: Rows, share: float, seed: int) -> tuple[Rows, Rows]:
    """The rows to fit, and those that validate."""
    units = _units(examples, train)
    count = units.max() + 1
    chosen = np.random.default_rng(seed).permutation(count)[: min(ceil(share * count), count - 1)]
    aside = np.isin(units, chosen)
    return train[~aside], train[aside]


def _units(examples: pd.DataFrame, rows: Rows) -> Rows:
    """Numbers what must stay together: a group, or a prompt where groups are whole sources."""
    names = examples.group.iloc[rows].tolist()
    if examples.group.nunique() <= LEAVE_ONE_OUT_UP_TO:
        texts = examples.iloc[rows]
        names = link_groups(texts.prompt.tolist(), [None] * len(rows), texts.context.tolist())
    return np.unique(names, return_inverse=True)[1]


def _status(scores: pd.Series) -> str:
    if scores.empty:
        return "no other group has scores to train on"
    if len(scores) < FEWEST_TO_TRAIN:
        return f"too few scored texts to train on ({len(scores)} of {FEWEST_TO_TRAIN})"
    return OK if scores.nunique() > 1 else "all training scores are equal"
