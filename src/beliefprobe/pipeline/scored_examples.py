"""The examples table of a scored data set, and the scores of each source."""

import pandas as pd

from beliefprobe.data.folds import assign_folds
from beliefprobe.engine.job import Job
from beliefprobe.pipeline import tables
from beliefprobe.pipeline.examples import join, report_overlap
from beliefprobe.pipeline.specs import ScoredExamplesSpec

# A smaller group is an author or a document, whose mean says more of its texts than of a source.
MIN_SOURCE_ROWS = 10
OTHERS, EVERY = "(others)", "(all)"


def run(job: Job, spec: ScoredExamplesSpec) -> None:
    examples, skipped = join(job, spec)
    # Of all rows, skipped or not: planning has counted the folds from them.
    groups = pd.read_parquet(spec.table / "rows.parquet", columns=["linked_group"])
    folds = assign_folds(groups.linked_group.tolist(), spec.seed)
    examples["fold"] = folds[examples.row]
    given = examples.get("source", examples.given_group).astype("str")
    is_source = given.map(given.value_counts()) >= MIN_SOURCE_ROWS
    examples["source"] = given.where(is_source, OTHERS if is_source.any() else EVERY)
    job.save("examples", examples)
    job.save_table(tables.SCORED_SKIPPED, skipped)
    job.save_table(tables.SCORED_SOURCES, _by_source(examples))
    counts = {"rows": len(examples), "correct": float("nan"), "cut_off": 0}
    counts["overlapping"] = report_overlap(job, examples)
    job.save("datasets", pd.DataFrame([counts]))
    scores = examples.score
    job.say(f"{scores.count()} of {len(scores)} scored, from {scores.min():g} to {scores.max():g}")


def _by_source(examples: pd.DataFrame) -> pd.DataFrame:
    sources = examples.assign(tokens=examples.token_ids.map(len)).groupby("source")
    return sources.agg(
        rows=("score", "size"),
        scored=("score", "count"),
        score_mean=("score", "mean"),
        score_sd=("score", "std"),
        score_least=("score", "min"),
        score_most=("score", "max"),
        median_tokens=("tokens", "median"),
    ).reset_index()
