"""One shard's answers. Each block is saved as it ends, so a killed job resumes."""

import pyarrow.parquet as pq

from beliefprobe.core.atomic import writing
from beliefprobe.core.blocks import blocks_of
from beliefprobe.engine.job import Job
from beliefprobe.pipeline.answering import Answerer, Block
from beliefprobe.pipeline.layouts import Layouts, as_table
from beliefprobe.pipeline.specs import GenerateSpec

RESULTS_VERSION = 1


def run(job: Job, spec: GenerateSpec) -> None:
    prompts = Layouts(spec.prompts.folder)
    files = {n: job.folder / f"{n}.parquet" for n in blocks_of(job.part, prompts.blocks)}
    pending = [block for block, file in files.items() if not file.exists()]
    job.note(f"{len(pending)} of {len(files)} blocks to do")
    if not pending:
        return

    def read(block: int) -> Block:
        records = prompts.block(block)
        return records, [None] * len(records)

    answerer = Answerer(job, spec.model, spec.decoding)
    for block, records in answerer.answer_blocks(job, pending, read, prompts.rows_in(pending)):
        with writing(files[block]) as draft:
            pq.write_table(as_table(records), draft)
        job.note(f"Saved block {block}")
