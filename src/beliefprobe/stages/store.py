"""Makes the shards' blocks a store, once all of them are there."""

from beliefprobe.stages.job import Job
from beliefprobe.store import DRAFT, NAME, seal


def run(job: Job) -> None:
    seal(job.inputs["extracted"] / DRAFT, job.folder / NAME)
