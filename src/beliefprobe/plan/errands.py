"""Work that the main process needs before any job, done in a subprocess to keep it light."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

from beliefprobe import plugins
from beliefprobe.errors import AlreadyReported, as_message

Errand = tuple[str, dict[str, Any]]
"""A function as `module:name`, which takes the work folder, and its other arguments."""
INPUT_ERROR = 65


def run_errands(work: Path, errands: list[Errand]) -> None:
    if errands:
        command = [sys.executable, "-P", "-m", __name__, str(work)]
        status = subprocess.run(command, input=json.dumps(errands), text=True).returncode
        if status:
            raise AlreadyReported if status == INPUT_ERROR else RuntimeError("Preparing failed.")


def main() -> None:
    with as_message(INPUT_ERROR):
        for function, arguments in json.load(sys.stdin):
            plugins.load(function)(Path(sys.argv[1]), **arguments)


if __name__ == "__main__":
    main()
