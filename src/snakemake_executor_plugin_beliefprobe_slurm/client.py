"""Calls sbatch, squeue and scancel, and reads their answers. Slurm accounting is not needed."""

import os
import re
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

# When the controller's queue is full, sbatch itself tries again for two minutes.
MAX_CALL_SECONDS = 180
ENDED = {
    *("COMPLETED", "FAILED", "CANCELLED", "TIMEOUT", "OUT_OF_MEMORY", "DEADLINE"),
    *("NODE_FAIL", "BOOT_FAIL", "PREEMPTED", "REVOKED", "SPECIAL_EXIT"),
}
# These say where Slurm is. The other SLURM_ variables describe the job that we may be inside.
CONNECTION_VARIABLES = {"SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_CLUSTERS", "SLURM_JWT"}

_PASSING_REFUSAL = re.compile(
    r"(Max|Grp)Submit|temporarily|Unable to contact slurm controller|Socket timed out"
    # Slurm names any other limit on the line before this one.
    r"|\A[^\n]*job submit limit"
)
_LASTING_REASON = re.compile(
    r"Partition(TimeLimit|Config)|Max\w*PerJob|QOSMin|JobHoldMaxRequeue|requeued.held"
)


class SlurmError(OSError):
    """A Slurm command failed."""


class SlurmBusy(SlurmError):
    """The same command may succeed later: a submit limit is reached, or Slurm does not answer."""


@dataclass(frozen=True)
class QueuedJob:
    """One line of squeue's listing."""

    id: str
    state: str
    partition: str
    reason: str
    name: str

    @property
    def ended(self) -> bool:
        """Whether the job is in a final state."""
        return self.state in ENDED

    @property
    def cannot_start(self) -> bool:
        """Whether it would wait for ever. Of several partitions, the reason concerns only one."""
        lasting = bool(_LASTING_REASON.search(self.reason))
        return self.state == "PENDING" and lasting and "," not in self.partition


@dataclass(frozen=True)
class Slurm:
    """Slurm's commands, for the local cluster or for the named `clusters`."""

    clusters: str | None = None

    def submit(self, arguments: Sequence[str], variables: Mapping[str, str] | None = None) -> str:
        """Submits a job that has this process's environment and `variables`; returns its id."""
        answer = self._call(["sbatch", "--parsable", "--export=ALL"], arguments, variables)
        # Some sites print notices of their own around the id.
        if not (ids := re.findall(r"^(?:Submitted batch job )?(\d+)(?:;\S+)?$", answer, re.M)):
            raise SlurmError(f"sbatch gave no job id: {answer.strip()}")
        return ids[-1]

    def submit_command(self, command: str, name: str, log: Path, options: Sequence[str]) -> str:
        """Submits a shell command, whose output goes to `log` with the job's id appended."""
        log.parent.mkdir(parents=True, exist_ok=True)
        pattern = str(log.resolve()).replace("%", "%%") + ".%j"
        return self.submit(
            [f"--job-name={name}", f"--output={pattern}", *options, f"--wrap={command}"]
        )

    def jobs(self) -> dict[str, QueuedJob]:
        """Returns this user's jobs by id. Slurm forgets a job some time after its end."""
        everything = [f"--user={os.getuid()}", "--all", "--states=all"]
        listing = self._call(["squeue", "--noheader", "--format=%i|%T|%P|%r|%j"], everything)
        rows = (line.split("|", 4) for line in listing.splitlines())
        return {row[0]: QueuedJob(*row) for row in rows if len(row) == 5}

    def cancel(self, ids: Sequence[str]) -> None:
        """Cancels these jobs. One that has already ended is no error."""
        if ids:
            self._call(["scancel", "--quiet"], ids)

    def _call(
        self, command: list[str], others: Sequence[str], variables: Mapping[str, str] | None = None
    ) -> str:
        where = [f"--clusters={self.clusters}"] if self.clusters else []
        try:
            done = subprocess.run(
                [*command, *where, *others],
                env=_environment() | dict(variables or {}),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=MAX_CALL_SECONDS,
            )
        except FileNotFoundError:
            raise SlurmError(f"{command[0]} is not on PATH. Run this on a login node") from None
        except subprocess.TimeoutExpired:
            raise SlurmBusy(f"{command[0]} gave no answer in {MAX_CALL_SECONDS} s") from None
        if done.returncode:
            kind = SlurmBusy if _PASSING_REFUSAL.search(done.stderr) else SlurmError
            raise kind(" ".join(done.stderr.split()).rstrip(".") or f"{command[0]} failed")
        return done.stdout


def _environment() -> dict[str, str]:
    # A user's defaults for squeue and scancel are filters, which could hide our jobs.
    dropped = ("SQUEUE_", "SCANCEL_", *(["SLURM_"] if "SLURM_JOB_ID" in os.environ else []))
    return {
        name: value
        for name, value in os.environ.items()
        if name in CONNECTION_VARIABLES or not name.startswith(dropped)
    }
