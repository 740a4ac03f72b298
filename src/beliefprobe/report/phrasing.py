"""A finding, and how findings write their figures. Its verdict is a claim's, never its own."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from beliefprobe.report.claims.base import Tables


@dataclass(frozen=True)
class Finding:
    question: str
    text: str
    claim: str | None = None
    """The claim whose verdict answers the question. Without one, the finding only describes."""


def answer(
    tables: Tables, claim: str, question: str, describe: Callable[[Any], str] | None = None
) -> Iterator[Finding]:
    """Asks a question, to which "yes" means that the claim holds, unless the claim was not run.

    `describe` words the figures from the claim's row; by default its note does.
    """
    row = tables["claims"].set_index("claim").loc[claim]
    if row.verdict == "not_run":
        return
    if pd.isna(row.value):
        yield Finding(question, f"there is no figure ({row.note}).", claim)
    else:
        yield Finding(question, describe(row) if describe else f"{row.note}.", claim)


def bracketed(value: float, low: float, high: float, sign: str = "") -> str:
    return f"{value:{sign}.2f} ({low:{sign}.2f} to {high:{sign}.2f})"


def claimed(row: Any, sign: str = "") -> str:
    """A claim's value with its interval."""
    return bracketed(row.value, row.low, row.high, sign)
