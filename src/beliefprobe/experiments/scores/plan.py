"""Gathers the tables that the shared jobs write about scored data sets. It has no job itself."""

from beliefprobe.pipeline import tables
from beliefprobe.pipeline.experiment import Experiment, Source
from beliefprobe.pipeline.planner import ModelRun, Planner


def plan_scores(planner: Planner, model_runs: list[ModelRun]) -> list[Source]:
    """Gathers the tables that describe each scored data set."""
    return [Source.of(model_run.examples, model_run) for model_run in model_runs]


EXPERIMENT = Experiment(
    "scores", plan_scores, [tables.SCORED_SOURCES, tables.SCORED_SKIPPED], scored=True, always=True
)
