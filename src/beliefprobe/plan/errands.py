"""Work that the main process needs before any job, done in a subprocess to keep it light."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

from beliefprobe import plugins
from beliefprobe.errors import InputError

Errand = tuple[str, dict[str, Any]]
"""A function as `module:name`, which takes the work folder, and its other arguments."""
INPUT_ERROR = 65


class AlreadyReported(InputError):
    """The subprocess has printed the message."""


def run_errands(work: Path, errands: list[Errand]) -> None:
    if errands:
        command = [sys.executable, "-P", "-m", __name__, str(work)]
        status = subprocess.run(command, input=json.dumps(errands), text=True).returncode
        if status:
            raise AlreadyReported if status == INPUT_ERROR else RuntimeError("Preparing failed.")


def main() -> None:
    try:
        for function, arguments in json.load(sys.stdin):
            plugins.load(function)(Path(sys.argv[1]), **arguments)
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(INPUT_ERROR)


if __name__ == "__main__":
    main()
