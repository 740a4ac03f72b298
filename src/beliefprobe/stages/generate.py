"""One shard's answers. Each block is saved as it ends, so a killed job resumes."""

from collections.abc import Iterator

import pyarrow.parquet as pq

from beliefprobe.atomic import writing
from beliefprobe.blocks import blocks_of
from beliefprobe.stages.answering import Answerer
from beliefprobe.stages.job import Job
from beliefprobe.stages.layouts import Layouts, as_table


def run(job: Job) -> None:
    prompts = Layouts(job.inputs["prompts"])
    files = {n: job.folder / f"{n}.parquet" for n in blocks_of(job.part, prompts.blocks)}
    pending = [block for block, file in files.items() if not file.exists()]
    job.note(f"{len(pending)} of {len(files)} blocks to do")
    if not pending:
        return
    answerer = Answerer(job.work, job.settings)

    def answers() -> Iterator[None]:
        for block in pending:
            records = prompts.block(block)
            for index, record in answerer.answer(list(records)):
                records[index] = record
                yield
            with writing(files[block]) as draft:
                pq.write_table(as_table(records), draft)
            job.note(f"Saved block {block}")

    for _ in job.progress(answers(), prompts.rows_in(pending)):
        pass
