"""Joins the shards' answers into one table of tokenised texts."""

import pyarrow.parquet as pq

from beliefprobe.core.atomic import copy
from beliefprobe.engine.job import Job
from beliefprobe.pipeline.layouts import Layouts, write_layouts
from beliefprobe.pipeline.specs import TokensSpec

RESULTS_VERSION = 1


def run(job: Job, spec: TokensSpec) -> None:
    prompts, answers = spec.prompts, spec.answers
    blocks = range(Layouts(prompts.folder).blocks)
    write_layouts(job.folder, (pq.read_table(answers / f"{block}.parquet") for block in blocks))
    copy(prompts / "skipped.json", job.folder / "skipped.json")
