"""The bag of words, on whichever rows an experiment has put together."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from beliefprobe.probes.base import Probe, Setting
from beliefprobe.probes.design import Design
from beliefprobe.probes.nested import validate
from beliefprobe.probes.words import STRENGTHS, bag_of_words
from beliefprobe.stages.controls import texts_read

Part = tuple[pd.DataFrame, str]
"""Examples, and the position at which the probe reads them."""


def tuned_words(parts: Sequence[Part]) -> tuple[Probe, list[Setting]]:
    """Over all parts' rows in turn. A text without a response stands in for one."""
    read = [texts_read(*part) for part in parts]
    names = max(read, key=len)
    return bag_of_words(
        {n: [text for each in read for text in each.get(n, each.get("prompt", []))] for n in names}
    )


def word_scores(parts: Sequence[Part], design: Design) -> np.ndarray:
    return validate(*tuned_words(parts), np.arange(len(design.folds)), design).scores


def plain_words(examples: pd.DataFrame, position: str) -> tuple[Probe, list[Setting]]:
    """One fixed setting, for where no labels are left to choose one with."""
    name, texts = next(iter(texts_read(examples, position).items()))
    return bag_of_words({name: texts})[0], [{"text": name, "unit": "words", "C": max(STRENGTHS)}]
