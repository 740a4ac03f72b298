"""Which texts train, validate and test, and why a data set may be too small for that."""

from dataclasses import dataclass
from math import ceil

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from beliefprobe.data.folds import FOLDS, LEAVE_ONE_OUT_UP_TO, link_groups
from beliefprobe.engine.spec import Artifact
from beliefprobe.experiments.finetune.specs import ALL_TEXTS

Rows = NDArray[np.intp]
MIN_TRAINING_TEXTS = 20
OK = "ok"


@dataclass(frozen=True)
class Split:
    """One division of the texts into those that train and those that are held out."""

    name: str
    held_out: str
    """What the tables call the held-out texts."""
    train: Rows
    """Only rows with a score."""
    test: Rows
    status: str


def read_scored_examples(examples: Artifact) -> pd.DataFrame:
    """Reads the table that the rule `scored_examples` made."""
    return pd.read_parquet(examples / "examples.parquet")


def scored_texts(examples: pd.DataFrame) -> pd.Series:
    """Returns the text that each score is for: the response, or the prompt if there is none."""
    return examples.response.where(examples.response_length > 0, examples.prompt)


def splits_of(examples: pd.DataFrame) -> dict[str, Split]:
    """Returns a split for each fold, named by its number, and then `ALL_TEXTS`."""
    splits = {}
    for name in [*map(str, sorted(set(examples.fold))), ALL_TEXTS]:
        is_tested = examples.fold.astype(str) == name
        train = np.flatnonzero(~is_tested & examples.score.notna())
        held_out = _held_out_name(name, examples.given_group[is_tested])
        status = _status(examples, train)
        splits[name] = Split(name, held_out, train, np.flatnonzero(is_tested), status)
    return splits


def inner_folds(examples: pd.DataFrame, train: Rows) -> list[tuple[Rows, Rows]]:
    """Leaves out each training fold in turn, so that settings are chosen for a new source."""
    folds = examples.fold.to_numpy()[train]
    if len(set(folds)) < 2:
        folds = _units(examples, train) % FOLDS
    return [(train[folds != fold], train[folds == fold]) for fold in np.unique(folds)]


def set_aside(examples: pd.DataFrame, train: Rows, share: float, seed: int) -> tuple[Rows, Rows]:
    """Divides the training rows into those that are fitted and the `share` that validate."""
    units = _units(examples, train)
    unit_count = units.max() + 1
    aside_count = min(ceil(share * unit_count), unit_count - 1)
    is_aside = np.isin(units, np.random.default_rng(seed).permutation(unit_count)[:aside_count])
    return train[~is_aside], train[is_aside]


def prompt_groups(examples: pd.DataFrame) -> np.ndarray:
    """Returns a name for each text, which texts with the same prompt share."""
    no_groups = [None] * len(examples)
    return np.array(link_groups(examples.prompt.tolist(), no_groups, examples.context.tolist()))


def _units(examples: pd.DataFrame, rows: Rows) -> Rows:
    """Numbers what must stay together: a group, or a prompt where groups are whole sources."""
    if examples.group.nunique() <= LEAVE_ONE_OUT_UP_TO:
        names = prompt_groups(examples.iloc[rows])
    else:
        names = np.array(examples.group.iloc[rows].tolist())
    return np.unique(names, return_inverse=True)[1]


def _held_out_name(split: str, groups: pd.Series) -> str:
    if split == ALL_TEXTS:
        return ""
    is_one_group = groups.notna().all() and groups.nunique() == 1
    return groups.iloc[0] if is_one_group else f"fold {split}"


def _status(examples: pd.DataFrame, train: Rows) -> str:
    scores = examples.score.iloc[train]
    if scores.empty:
        return "no other group has scores to train on"
    if len(scores) < MIN_TRAINING_TEXTS:
        return f"too few scored texts to train on ({len(scores)} of {MIN_TRAINING_TEXTS})"
    if scores.nunique() == 1:
        return "all training scores are equal"
    if len(inner_folds(examples, train)) < 2:
        return "the training texts share one prompt, so none can be left out to choose by"
    return OK
