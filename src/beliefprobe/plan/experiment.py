"""What an experiment gives the planner: jobs, tables, figures and its part of the report."""

from collections.abc import Callable
from dataclasses import dataclass

from beliefprobe.plan.graph import Product
from beliefprobe.plan.probing import Probing
from beliefprobe.plan.reading import Planner, Reading

Source = tuple[dict[str, str], Product]
"""A stage that saves pieces of tables, and the columns that say whose they are."""
Probed = tuple[Reading, Probing]


@dataclass(frozen=True)
class Experiment:
    plan: Callable[[Planner, list[Probed]], list[Source]]
    """Adds the jobs for every model and data set that the experiment applies to."""
    tables: list[str]
    figures: str
    """A module whose `draw(tables)` yields drawings."""
    section: str
    """A module with `findings(tables, probes)` and `SHOWN`, for one model and data set."""
