"""Stacks the examples of several data sets, and gives them folds and a curated subset anew."""

import pandas as pd

from beliefprobe.data.folds import link_across_sets
from beliefprobe.engine.job import Job
from beliefprobe.pipeline.examples import save_labelled
from beliefprobe.pipeline.specs import CombineExamplesSpec


def run(job: Job, spec: CombineExamplesSpec) -> None:
    examples = _stacked(spec, "examples").drop(columns="curated", errors="ignore")
    examples["topic"] = examples.member + ("/" + examples.topic.astype("str")).fillna("")
    examples["group"] = link_across_sets(examples, examples.member.tolist())
    if "source" in examples:
        examples["source"] = examples.source.fillna(examples.member)
    save_labelled(job, spec, examples, _stacked(spec, "skipped").drop(columns="member"))


def _stacked(spec: CombineExamplesSpec, table: str) -> pd.DataFrame:
    pieces = []
    for member, examples in spec.members:
        rows = pd.read_parquet(examples / f"{table}.parquet")
        pieces.append(rows.assign(id=f"{member}/" + rows.id.astype("str"), member=member))
    return pd.concat(pieces, ignore_index=True)
