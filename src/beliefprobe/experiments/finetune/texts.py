"""Scored examples as the model reads them."""

import numpy as np
import pandas as pd

from beliefprobe.core.positions import POSITIONS, SCORED
from beliefprobe.lm.capture import Text
from beliefprobe.pipeline.layouts import layout_of


def texts_of(examples: pd.DataFrame) -> list[Text]:
    """Returns each example's tokens, and the span over which its state is averaged."""
    texts = []
    for record in examples.to_dict("records"):
        layout = layout_of({str(name): value for name, value in record.items()})
        start, stop = POSITIONS[SCORED](layout)
        texts.append(Text(layout.token_ids[:stop], np.array([[start, stop]])))
    return texts
