"""Writes the page."""

import importlib
from base64 import b64encode

from beliefprobe.core.atomic import read_json, writing
from beliefprobe.engine.job import Job
from beliefprobe.report.jobs.tables import read_tables
from beliefprobe.report.page import render


def run(job: Job) -> None:
    folder = job.inputs["figures"] / "figures"
    figures = {
        each["name"]: each
        | {"png": b64encode((folder / f"{each['name']}.png").read_bytes()).decode()}
        for each in read_json(folder / "index.json")
    }
    modules = map(importlib.import_module, job.spec["modules"][1:])
    sections = list(zip(job.settings["own_tables"], modules, strict=True))
    tables = read_tables([*job.inputs["tables"], job.inputs["claims"]])
    page = render(tables, figures, sections, job.settings["probes"], job.settings["about"])
    with writing(job.folder / "report.html") as draft:
        draft.write_text(page, encoding="utf-8")
