"""Gives each claim its verdict."""

import importlib

import pandas as pd

from beliefprobe.core.csv import write_csv
from beliefprobe.engine.job import Job
from beliefprobe.report.claims.judge import judge
from beliefprobe.report.jobs.specs import CLAIMS, ClaimsSpec
from beliefprobe.report.jobs.tables import read_tables


def run(job: Job, spec: ClaimsSpec) -> None:
    tables, pieces = read_tables(spec.joined), []
    for kind in spec.kinds:
        claims = [
            (part.tables, claim)
            for part in kind.claims
            for claim in importlib.import_module(part.module).CLAIMS
        ]
        rows = {name: table[table.dataset.isin(kind.datasets)] for name, table in tables.items()}
        pieces.append(judge(rows, claims, spec.probes))
    table = pd.concat(pieces, ignore_index=True)
    job.save_table(CLAIMS, table)
    write_csv(job.folder / "claims.csv", table)
