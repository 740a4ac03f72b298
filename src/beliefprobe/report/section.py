"""How an experiment declares its part of the page."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from beliefprobe.report.findings import Finding
from beliefprobe.report.rows import Tables


@dataclass(frozen=True)
class Examples:
    """An experiment's own HTML, which the page shows under "Examples"."""

    folder: Path
    """Holds the Jinja template `examples.html`, and perhaps `style.css` and `script.js`.

    It is the `templates` folder of the experiment. Values are escaped, and the filter `brief`
    shortens a long text.
    """
    values: Callable[[Tables], Mapping[str, Any]]
    """Gives the template's variables for one model and data set, or none to show nothing."""


@dataclass(frozen=True, kw_only=True)
class Section:
    """What the page says of an experiment, for each model and data set where it has rows."""

    findings: Callable[[Tables, Sequence[str]], Iterable[Finding]]
    """Takes one model's and data set's rows of every table, and the names of the study's probes."""
    tables: Mapping[str, str] = field(default_factory=dict)
    """The names of the tables to show, by their titles."""
    headlines: int = 0
    """How many of the first findings are shown at once. The others are folded away."""
    overview: Mapping[str, str] = field(default_factory=dict)
    """The ids of claims, by their titles, that open a large study in a grid of data by model."""
    examples: Examples | None = None
