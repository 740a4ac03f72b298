"""From a column of score cells to numbers, with NaN for a text that has no score."""

import math
import re
from collections.abc import Sequence

from beliefprobe.core.errors import InputError

EMPTY = {"", "na", "n/a", "nan"}
NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.ASCII)
MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


def read_scores(column: str, cells: Sequence[tuple[str, str]]) -> list[float]:
    """Parses a column's scores from pairs of origin and cell.

    `1,250` is read only where other cells have decimal commas.
    """
    texts = [cell.strip().lower().replace("\N{MINUS SIGN}", "-") for _, cell in cells]
    decimal_commas = any("," in text and not MAYBE_THOUSANDS.fullmatch(text) for text in texts)
    scores = []
    for (origin, cell), text in zip(cells, texts, strict=True):
        score = float(text.replace(",", ".")) if NUMBER.fullmatch(text) else math.nan
        if not (math.isfinite(score) or text in EMPTY):
            raise InputError(
                f"{origin}: the score '{cell[:60]}' in '{column}' is not a finite number. Write "
                "it as 3.5 or 3,5, or leave it empty."
            )
        if MAYBE_THOUSANDS.fullmatch(text) and not decimal_commas:
            raise InputError(
                f"{origin}: the score '{cell}' in '{column}' could be {text.replace(',', '')} or "
                f"{text.replace(',', '.')}. Write it as one of those."
            )
        scores.append(score)
    if all(map(math.isnan, scores)):
        raise InputError(f"no row has a score in '{column}'. Check that it is the right column.")
    return scores
