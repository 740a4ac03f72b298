"""Runs one program in the sandbox, and tells its faults from the sandbox's own."""

import json
import os
import secrets
import selectors
import signal
import subprocess
import tempfile
import time
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from beliefprobe.config.grader import GraderSettings
from beliefprobe.core.errors import InputError
from beliefprobe.graders import bubblewrap, harness
from beliefprobe.graders.base import WALL_SECONDS_PER_SECOND

MB = 2**20
START_SECONDS = 120

_HARNESS = Path(harness.__file__).read_text(encoding="utf-8")


@dataclass(frozen=True)
class Program:
    """Python source to run, with what runs before and after it, and its input."""

    source: str
    setup: str = ""
    tests: str = ""
    stdin: str = ""


@dataclass(frozen=True)
class Outcome:
    """What a program printed, and how it ended."""

    stdout: str
    fault: str | None
    """Why the program or its tests did not run to a clean end."""


def check(settings: GraderSettings) -> None:
    """Raises unless a sound program runs, and a file outside the sandbox is hidden from it."""
    with tempfile.NamedTemporaryFile() as outside:
        source = (
            "import os, threading\n"
            f"threading.Thread(target=print, args=[os.path.exists({outside.name!r})]).start()"
        )
        outcome = execute(Program(source), settings)
    if outcome.fault:
        raise InputError(
            f"A sound program fails in the sandbox: {outcome.fault}. Raise the grader's "
            "`memory_mb`, or its `processes`: without a user namespace, and before Linux 5.14, "
            "that limit counts all of your processes."
        )
    if outcome.stdout.strip() != "False":
        raise InputError(
            f"The sandbox shows this machine's files, or loses output. {bubblewrap.REMEDY}"
        )


def execute(program: Program, settings: GraderSettings) -> Outcome:
    """Runs a program within the grader's limits. A fault of the sandbox raises `InputError`."""
    # Exit status 0 proves nothing, so the harness reports its progress with unguessable words.
    started, finished = secrets.token_hex(16), secrets.token_hex(16)
    limits = {
        "RLIMIT_CPU": settings.seconds,
        "RLIMIT_AS": settings.memory_mb * MB,
        "RLIMIT_NPROC": settings.processes,
        "RLIMIT_FSIZE": settings.output_mb * MB,
        "RLIMIT_CORE": 0,
    }
    job = asdict(program) | {"limits": limits, "started": started, "finished": finished}
    with _launch(job, settings) as process:
        try:
            stdout, stderr, overrun = _watch(process, started, settings)
        finally:
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
    from_program = stderr.replace(started, "").replace(finished, "").strip()
    last_line = from_program.rpartition("\n")[2][:300]
    if started not in stderr:
        cause = last_line or overrun or f"exit status {process.returncode}"
        if '"<setup>"' in stderr:
            raise InputError(f"A reference's setup fails ({cause}): {program.setup!r:.200}")
        raise InputError(f"The sandbox does not start ({cause}). {bubblewrap.REMEDY}")
    if overrun:
        return Outcome(stdout, overrun)
    if process.returncode in (-signal.SIGKILL, 128 + signal.SIGKILL):
        return Outcome(stdout, "killed at the time limit, or for memory")
    if process.returncode:
        return Outcome(stdout, last_line or f"exit status {process.returncode}")
    if program.tests and finished not in stderr:
        return Outcome(stdout, "exited before the tests ended")
    return Outcome(stdout, None)


def _launch(job: dict[str, Any], settings: GraderSettings) -> subprocess.Popen[bytes]:
    command = settings.sandbox or bubblewrap.command(settings.output_mb * MB)
    with tempfile.TemporaryFile("w+", encoding="ascii") as stdin:
        json.dump(job, stdin)
        stdin.seek(0)
        try:
            return subprocess.Popen(
                [*command, "-c", _HARNESS],
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
                **({} if settings.sandbox else bubblewrap.launch_options()),
            )
        except OSError as error:
            raise InputError(
                f"The sandbox does not start ({error}). {bubblewrap.REMEDY}"
            ) from error


def _watch(
    process: subprocess.Popen[bytes], started: str, settings: GraderSettings
) -> tuple[str, str, str | None]:
    """Stdout, stderr and the limit overrun, if any; `communicate` would buffer without bound."""
    stdout, stderr = bytearray(), bytearray()
    deadline, running, overrun = time.monotonic() + START_SECONDS, False, None
    with selectors.DefaultSelector() as pipes:
        for pipe, received in [(process.stdout, stdout), (process.stderr, stderr)]:
            if pipe:
                pipes.register(pipe, selectors.EVENT_READ, received)
        while not overrun and (pipes.get_map() or process.poll() is None):
            for key, _ in pipes.select(timeout=0.1 if pipes.get_map() else 0.002):
                if chunk := os.read(key.fd, MB):
                    key.data.extend(chunk)
                else:
                    pipes.unregister(key.fileobj)
            if not running and started.encode() in stderr:
                running = True
                deadline = time.monotonic() + settings.seconds * WALL_SECONDS_PER_SECOND
            if len(stdout) + len(stderr) > settings.output_mb * MB:
                overrun = "over the output limit"
            elif time.monotonic() > deadline:
                overrun = "over the time limit"
    return stdout.decode(errors="replace"), stderr.decode(errors="replace"), overrun
