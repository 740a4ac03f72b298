"""What an experiment declares: its settings, its jobs, and its tables."""

from collections.abc import Callable
from dataclasses import dataclass

from beliefprobe.config.base import Settings
from beliefprobe.engine.spec import Artifact
from beliefprobe.engine.tables import Table
from beliefprobe.pipeline.planner import ModelRun, Planner


@dataclass(frozen=True)
class Source:
    """A stage that saves pieces of tables, and whose rows they are, unless the rows say so."""

    artifact: Artifact
    model: str | None = None
    dataset: str | None = None

    @classmethod
    def of(cls, artifact: Artifact, model_run: ModelRun) -> "Source":
        """Returns the source whose rows are this run's."""
        return cls(artifact, model_run.model, model_run.dataset)


@dataclass(frozen=True)
class Experiment:
    """The `EXPERIMENT` of `experiments/<name>/plan.py`. docs/extending.md describes the folder."""

    name: str
    plan: Callable[[Planner, list[ModelRun]], list[Source]]
    """Adds the jobs for the runs that it applies to, and checks what its settings name."""
    tables: list[Table]
    settings: type[Settings] | None = None
    """Of the config's key `name`. The first paragraph of its docstring describes that key."""
    scored: bool = False
    """Whether it is given the runs on scored data sets, in place of those on labelled ones."""
    always: bool = False
    """Whether it runs whatever `experiments` says, and is part of the early report."""
    needs: str = "a data set with right and wrong answers"
    """What a study must have for it to apply, for the message where it has not."""
    methods: tuple[str, ...] = ()
    """The names that it gives to methods or folders, which a user's own names may not take."""

    def module(self, part: str) -> str:
        """Returns the name of one of the modules in its folder."""
        return f"beliefprobe.experiments.{self.name}.{part}"
