"""What every grader takes, returns and provides."""

import json
from dataclasses import dataclass
from decimal import Decimal
from math import isnan
from typing import Any, Protocol

from beliefprobe.config.grader import GraderSettings

# The limit proper is on processor time, which a busy machine does not use up.
WALL_SECONDS_PER_SECOND = 3


@dataclass(frozen=True)
class Case:
    """One response to grade, with its problem."""

    prompt: str
    response: str
    reference: Any


@dataclass(frozen=True)
class Grade:
    """A grader's verdict on one response, and the reason for it."""

    correct: bool
    answer: str | None
    """What the grader took the response's answer to be; None if it found none."""
    reason: str


class Unusable(ValueError):
    """A reference or problem that the grader cannot use; the message says what it needs."""


class Grader(Protocol):
    """A grader's module.

    It may also define `check_setup(settings)`, which runs once before anything is generated;
    `WAITS_ON_PROCESSES = True`, which has cases graded on threads; `MAY_RUN_AWAY = True`, which has
    them graded in a process with limits on time and memory; and `warm_up(settings)`, which runs
    before those limits apply.
    """

    def read_reference(self, reference: Any, prompt: str) -> Any:
        """Returns the form that `grade` compares with. It is quick, and raises `Unusable`."""

    def grade(self, case: Case, settings: GraderSettings) -> Grade:
        """Grades one response, from which any thinking has been removed."""


def decode_json(reference: Any) -> Any:
    """Parses the list or object that a CSV cell spells in JSON; returns anything else as it is."""
    if isinstance(reference, str) and reference.lstrip().startswith(("[", "{")):
        try:
            return json.loads(reference)
        except (ValueError, RecursionError):
            pass
    return reference


def scalar_text(reference: Any) -> str:
    """Returns a string, number or truth value as text; empty for anything else, and for NaN."""
    if isinstance(reference, float):
        return "" if isnan(reference) else format(Decimal(str(reference)).normalize(), "f")
    return str(reference).strip() if isinstance(reference, str | int) else ""
