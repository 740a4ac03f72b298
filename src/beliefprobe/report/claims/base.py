"""How an experiment declares a claim."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from beliefprobe.report.claims.evidence import Evidence
from beliefprobe.report.rows import Tables

Judge = Callable[[Tables, Sequence[str]], Evidence | None]
"""Takes one model's and data set's rows of every table, and the names of the study's probes.

It returns None where the data or the settings leave the measure out. It is called only where its
experiment has rows.
"""


@dataclass(frozen=True)
class Precondition:
    """A claim that must be supported before another can hold, or be explained by a control."""

    claim: str
    """Its id."""
    reason: str
    """The note on a claim that becomes inconclusive for lack of it."""


@dataclass(frozen=True, kw_only=True)
class Claim:
    """A statement, and the rule that gives its verdict for one model on one data set."""

    id: str
    """The paper's letter, the method's number and a word, as in `D2.gain`. The page sorts by it."""
    says: str
    paper_value: str = ""
    """What the paper found, with the model and data that it found it on."""
    rule: str
    """What `value` and `control` are and how the verdict follows, for docs/claims.md."""
    judge: Judge
    requires: Precondition | None = None
