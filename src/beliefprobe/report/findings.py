"""The questions and answers at the top of the page. An answer's verdict is always a claim's."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from beliefprobe.report.rows import Tables
from beliefprobe.stats.intervals import Estimate


@dataclass(frozen=True)
class Finding:
    """A question about one model on one data set, and its answer."""

    question: str
    text: str
    claim: str | None = None
    """The claim whose verdict answers the question. Without one, the finding only describes."""


def answer(
    tables: Tables, claim: str, question: str, describe: Callable[[Any], str] | None = None
) -> Iterator[Finding]:
    """Answers a question, to which "yes" means that the claim holds, unless the claim was not run.

    `describe` words the estimates from the claim's row of `claims`; by default its note does.
    """
    row = tables["claims"].set_index("claim").loc[claim]
    if row.verdict == "not_run":
        return
    if pd.isna(row.value):
        yield Finding(question, f"there is no figure ({row.note}).", claim)
    else:
        yield Finding(question, describe(row) if describe else f"{row.note}.", claim)


def bracketed(estimate: Estimate | pd.Series, sign: str = "") -> str:
    """Writes an estimate, or a row of `claims`, as "0.80 (0.75 to 0.85)". `sign` may be "+"."""
    return f"{estimate.value:{sign}.2f} ({estimate.low:{sign}.2f} to {estimate.high:{sign}.2f})"
