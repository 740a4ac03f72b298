"""Runs one job in a process of its own."""

import sys
from pathlib import Path

from beliefprobe.engine.job import run_job

work, stage, part, threads, label, log = sys.argv[1:]
sys.exit(run_job(Path(work), stage, part, int(threads), label, Path(log)))
