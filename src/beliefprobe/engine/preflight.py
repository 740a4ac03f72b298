"""Work that the main process needs before any job, done in another process to keep it light."""

from pathlib import Path
from typing import Any

from beliefprobe.core import plugins
from beliefprobe.core.errors import AlreadyReported, as_message
from beliefprobe.engine.launch import forked

PreflightStep = tuple[str, dict[str, Any]]
"""A function as `module:name`, which takes the work folder, and its other arguments."""
INPUT_ERROR = 65


def run_preflight(work: Path, steps: list[PreflightStep]) -> None:
    """Runs the steps in turn, and raises at the first that fails."""
    if steps and (status := forked(_run, work, steps)):
        raise AlreadyReported if status == INPUT_ERROR else RuntimeError("Preparing failed.")


def _run(work: Path, steps: list[PreflightStep]) -> None:
    with as_message(INPUT_ERROR):
        for function, arguments in steps:
            plugins.load(function)(work, **arguments)
