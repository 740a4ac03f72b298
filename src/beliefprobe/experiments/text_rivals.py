"""The bag of words, on whichever rows an experiment has put together."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from beliefprobe.probes.base import Probe, Setting
from beliefprobe.probes.design import Design
from beliefprobe.probes.nested import validate
from beliefprobe.probes.words import STRENGTHS, bag_of_words
from beliefprobe.stages.controls import TEXTS, texts_read

Part = tuple[pd.DataFrame, str]
"""Examples, and the position at which the probe reads them."""


def tuned_words(parts: Sequence[Part]) -> tuple[Probe, list[Setting]]:
    """Gives the bag of words over all parts' rows. A prompt stands in for a text that one lacks."""
    read = [texts_read(*part) for part in parts]
    names = [name for name in TEXTS if any(name in texts for texts in read)]
    return bag_of_words(
        {name: [t for texts in read for t in texts.get(name, texts["prompt"])] for name in names}
    )


def word_scores(parts: Sequence[Part], design: Design) -> np.ndarray:
    return validate(*tuned_words(parts), np.arange(len(design.folds)), design).scores


def plain_words(examples: pd.DataFrame, position: str) -> tuple[Probe, list[Setting]]:
    """Gives it with one fixed setting, for where no labels are left to choose one with."""
    texts = texts_read(examples, position)
    return bag_of_words(texts)[0], [{"texts": tuple(texts), "unit": "words", "C": max(STRENGTHS)}]
