"""Gives each claim its verdict."""

import importlib

from beliefprobe.report.claims.judge import judge
from beliefprobe.report.csv import write_csv
from beliefprobe.stages.job import Job
from beliefprobe.stages.tables import read_tables


def run(job: Job) -> None:
    modules = zip(job.settings["own_tables"], job.spec["modules"][1:], strict=True)
    claims = [
        (names, claim) for names, name in modules for claim in importlib.import_module(name).CLAIMS
    ]
    table = judge(read_tables(job.inputs["tables"]), claims, job.settings["probes"])
    job.save("claims", table)
    write_csv(job.folder / "claims.csv", table)
