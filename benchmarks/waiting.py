"""What a user waits for, on the default study: `python -m benchmarks.waiting [FOLDER]`."""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from beliefprobe.core.atomic import read_json

COMMAND = Path(sys.executable).with_name("beliefprobe")


def seconds(folder: Path, *arguments: str) -> float:
    start = time.perf_counter()
    subprocess.run([COMMAND, *arguments], cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - start


def main(folder: Path) -> None:
    seconds(folder, "init", ".")
    whole = seconds(folder, "run", "-c", "all")
    flags = folder.glob("results/.work/*/*/finished/*")
    jobs = pd.DataFrame({"rule": flag.parts[-4], **read_json(flag)} for flag in flags)
    # A job's time starts once its modules are imported.
    jobs = jobs.dropna().sort_values("began")
    covered_to = jobs.ended.cummax().shift(fill_value=0)
    working = (jobs.ended - jobs.began.clip(lower=covered_to)).clip(lower=0).sum()
    by_rule = (jobs.ended - jobs.began).groupby(jobs.rule).agg(["size", "sum"])
    print(by_rule.sort_values("sum", ascending=False).round(1).to_string())
    print(f"The study: {whole:.0f} s, of which {1 - working / whole:.0%} with no job at work")
    for arguments in (["--help"], ["run", "-n", "--forceall"], ["run", "-c", "all"]):
        print(f"beliefprobe {' '.join(arguments)}: {seconds(folder, *arguments):.2f} s")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch))
