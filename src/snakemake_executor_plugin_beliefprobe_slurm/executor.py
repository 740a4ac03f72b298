"""Runs each of Snakemake's jobs and groups as one Slurm job, which starts Snakemake once."""

import asyncio
import hashlib
import time
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

from snakemake_interface_common.exceptions import WorkflowError
from snakemake_interface_executor_plugins.executors.base import SubmittedJobInfo
from snakemake_interface_executor_plugins.executors.remote import RemoteExecutor

from snakemake_executor_plugin_beliefprobe_slurm.client import Slurm, SlurmError
from snakemake_executor_plugin_beliefprobe_slurm.submissions import Queue, Submission

LOG_FOLDER = Path(".snakemake", "slurm_logs")
SECONDS_BETWEEN_LOOKS = 0.5


class Executor(RemoteExecutor):
    """The executor that Snakemake drives. It leaves submitting and polling to a `Queue`."""

    def __post_init__(self) -> None:
        clusters = (self.workflow.resource_settings.default_resources or {}).get("clusters")
        self.queue = Queue(
            Slurm(clusters and clusters.raw),
            self.logger.info,
            self.workflow.execution_settings.latency_wait,
        )
        self.next_update = 0.0
        self.updated_with: set[tuple[str, bool]] = set()

    def additional_general_args(self) -> str:
        """Returns the extra options of the Snakemake that runs on a node."""
        # Without this, a group starts Snakemake again for each of its members.
        return "--force-use-threads"

    def run_job(self, job: Any) -> None:
        """Hands the job to the polling thread, where it can wait for room in the queue."""
        outputs = "\n".join(sorted(str(Path(path).resolve()) for path in job.output))
        digest = hashlib.sha256(outputs.encode()).hexdigest()[:10]
        name = f"{job.groupid if job.is_group() else job.name}-{digest}"
        resources = dict(job.resources.items())
        submission = Submission(name, self.format_job_exec(job), resources, LOG_FOLDER)
        self.report_job_submission(SubmittedJobInfo(job, aux={"submission": submission}))

    async def check_active_jobs(
        self, active_jobs: list[SubmittedJobInfo]
    ) -> AsyncIterator[SubmittedJobInfo]:
        """Reports the jobs that have ended, and yields the others."""
        submissions = [_submission(info) for info in active_jobs]
        if submissions and self._update_is_due(submissions):
            try:
                self.queue.update(submissions)
            except SlurmError as error:
                raise WorkflowError(f"Slurm does not answer: {error}") from None
        for info, submission in zip(active_jobs, submissions, strict=True):
            info.external_jobid = submission.id
            if not submission.ended:
                yield info
            elif submission.failure:
                logs = [str(submission.log)] if submission.log.exists() else []
                self.report_job_error(info, msg=f"{submission.failure} ", aux_logs=logs)
            else:
                submission.log.unlink(missing_ok=True)
                submission.receipt.unlink(missing_ok=True)
                self.report_job_success(info)

    async def sleep(self) -> None:
        """Waits between two checks of the active jobs."""
        await asyncio.sleep(SECONDS_BETWEEN_LOOKS)

    def cancel(self) -> None:
        """Stops polling, and cancels every active job."""
        # The polling thread must end first, or it could submit a job after the others' end.
        self.shutdown()
        self.cancel_jobs(self.active_jobs)

    def cancel_jobs(self, active_jobs: list[SubmittedJobInfo]) -> None:
        """Cancels those of the jobs that Slurm has and that have not ended."""
        self.queue.cancel([_submission(info) for info in active_jobs])

    def _update_is_due(self, submissions: list[Submission]) -> bool:
        """Slurm is asked at the profile's interval, and at once if a job is new or has finished."""
        seen = {(submission.name, submission.receipt.exists()) for submission in submissions}
        if seen <= self.updated_with and time.monotonic() < self.next_update:
            return False
        interval = self.workflow.remote_execution_settings.seconds_between_status_checks
        self.updated_with, self.next_update = seen, time.monotonic() + interval
        return True


def _submission(info: SubmittedJobInfo) -> Submission:
    assert info.aux
    return info.aux["submission"]
