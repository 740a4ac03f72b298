"""What an experiment gives the planner: jobs, tables, and its part of the report."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from beliefprobe.engine.graph import Artifact
from beliefprobe.pipeline.plan import ModelRun, Planner
from beliefprobe.pipeline.plan_probes import Probing

Source = tuple[dict[str, str], Artifact]
"""A stage that saves pieces of tables, and the columns that say whose they are."""
Probed = tuple[ModelRun, Probing]
Subject = TypeVar("Subject", Probed, ModelRun)
SHARED_TABLES = ("summary", "by_source")
"""Tables to which several experiments add rows."""


@dataclass(frozen=True)
class Experiment(Generic[Subject]):
    """Its part of the report is three modules, each named `name`, under `beliefprobe.report`:

    in `figures`, `draw(tables)` yields drawings; in `sections`, `findings(tables, probes)` and
    `SHOWN` speak of one model and data set, and `HEADLINES` says how many findings lead the page;
    in `claims`, `CLAIMS` lists what is judged.
    """

    name: str
    plan: Callable[[Planner, list[Subject]], list[Source]]
    """Adds the jobs for every model and data set that the experiment applies to."""
    tables: list[str]
    scored: bool = False
    """Whether it is given the readings of scored data sets, in place of the probed ones."""
    needs: str = "a data set with right and wrong answers"
    """What a study must have for it to apply, for the message where it has not."""

    def module(self, part: str) -> str:
        return f"beliefprobe.experiments.{self.name}.{part}"

    @property
    def own_tables(self) -> list[str]:
        return [name for name in self.tables if name not in SHARED_TABLES]
