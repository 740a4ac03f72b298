"""Makes the shards' blocks a store, once all of them are there."""

from beliefprobe.core.store import DRAFT, NAME, seal
from beliefprobe.engine.job import Job
from beliefprobe.pipeline.specs import StoreSpec

RESULTS_VERSION = 1


def run(job: Job, spec: StoreSpec) -> None:
    seal(spec.extracted / DRAFT, job.folder / NAME)
