"""Gives each claim its verdict."""

import importlib

import pandas as pd

from beliefprobe.core.csv import write_csv
from beliefprobe.engine.job import Job
from beliefprobe.report.claims.judge import judge
from beliefprobe.report.jobs.tables import read_tables


def run(job: Job) -> None:
    tables, pieces = read_tables(job.inputs["tables"]), []
    for kind in job.settings["kinds"]:
        claims = [
            (names, claim)
            for module, names in kind["experiments"]
            for claim in importlib.import_module(module).CLAIMS
        ]
        rows = {name: table[table.dataset.isin(kind["datasets"])] for name, table in tables.items()}
        pieces.append(judge(rows, claims, job.settings["probes"]))
    table = pd.concat(pieces, ignore_index=True)
    job.save("claims", table)
    write_csv(job.folder / "claims.csv", table)
