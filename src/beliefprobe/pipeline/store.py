"""Makes the shards' blocks a store, once all of them are there."""

from beliefprobe.core.store import DRAFT, NAME, seal
from beliefprobe.engine.job import Job


def run(job: Job) -> None:
    seal(job.inputs["extracted"] / DRAFT, job.folder / NAME)
