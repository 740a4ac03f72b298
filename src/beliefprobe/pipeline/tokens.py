"""Joins the shards' answers into one table of tokenised texts."""

import pyarrow.parquet as pq

from beliefprobe.core.atomic import copy
from beliefprobe.engine.job import Job
from beliefprobe.pipeline.layouts import Layouts, write_layouts


def run(job: Job) -> None:
    prompts, answers = job.inputs["prompts"], job.inputs["answers"]
    blocks = range(Layouts(prompts).blocks)
    write_layouts(job.folder, (pq.read_table(answers / f"{block}.parquet") for block in blocks))
    copy(prompts / "skipped.json", job.folder / "skipped.json")
