import argparse
from pathlib import Path

import pandas as pd

from benchmarks import detector, extraction, generation, geometry, probes, steering, sweep
from benchmarks.case import measure

MODULES = (extraction, generation, steering, detector, probes, sweep, geometry)
CASES = {name: cases for module in MODULES for name, cases in module.CASES.items()}

parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument("cases", nargs="*", help=f"any of {', '.join(CASES)}; all by default")
parser.add_argument("--first", action="store_true", help="only each case's first size")
parser.add_argument("--out", type=Path, default=Path("results/bench.csv"))
arguments = parser.parse_args()

rows = []
for name in arguments.cases or CASES:
    for case in CASES[name]():
        rows.append({"case": name, **measure(case)})
        print(*(f"{key}={value}" for key, value in rows[-1].items()), sep="  ", flush=True)
        arguments.out.parent.mkdir(parents=True, exist_ok=True)
        pd.DataFrame(rows).to_csv(arguments.out, index=False)
        if arguments.first:
            break
