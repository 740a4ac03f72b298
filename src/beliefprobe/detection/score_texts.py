"""Runs a scorer on tokenised texts, through the one capture path."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

import numpy as np

from beliefprobe.core.positions import Layout
from beliefprobe.detection.blank import is_blank
from beliefprobe.detection.scorer import Scorer
from beliefprobe.detection.sentences import Decode, sentence_spans
from beliefprobe.lm.capture import Text, capture
from beliefprobe.lm.model import LanguageModel


def score_layouts(lm: LanguageModel, scorer: Scorer, layouts: Sequence[Layout]) -> np.ndarray:
    """Scores one batch, in order. NaN where a text lacks a position that is read."""
    if not layouts:
        return np.empty(0)
    positions = list(dict.fromkeys(position for position, _ in scorer.views))
    layers = list(dict.fromkeys(layer for _, layer in scorer.views))
    # Where each view lies among the captured states.
    spans = np.array([positions.index(position) for position, _ in scorer.views])
    depths = np.array([layers.index(layer) for _, layer in scorer.views])
    texts = [Text.at(layout, positions) for layout in layouts]
    found = {row: states[spans, depths] for row, states in capture(lm, texts, layers)}
    return scorer(np.stack([found[row] for row in range(len(texts))]))


def score_sentences(
    lm: LanguageModel, scorer: Scorer, layout: Layout, decode: Decode
) -> list[tuple[slice, str, float]]:
    """Returns each sentence's place in the response, its text, and the score up to its end."""
    response = layout.token_ids[layout.prompt_length : layout.response_stop]
    places = [slice(*span) for span in sentence_spans(decode, response)]
    so_far = [replace(layout, response_length=place.stop) for place in places]
    texts = [decode(response[place]) for place in places]
    scores = score_layouts(lm, scorer, so_far)
    leading_blanks = len(list(takewhile(is_blank, texts)))
    scores[:leading_blanks] = np.nan
    return list(zip(places, texts, scores.tolist(), strict=True))
