"""Writes the page."""

import importlib
from base64 import b64encode

from beliefprobe.core.atomic import read_json, writing
from beliefprobe.engine.job import Job
from beliefprobe.report.jobs.specs import ReportSpec
from beliefprobe.report.jobs.tables import read_tables
from beliefprobe.report.page import render


def run(job: Job, spec: ReportSpec) -> None:
    folder, figures = spec.figures / "figures", {}
    for figure in read_json(folder / "index.json"):
        image = (folder / f"{figure['name']}.png").read_bytes()
        figures[figure["name"]] = figure | {"png": b64encode(image).decode()}
    sections = [(part.tables, importlib.import_module(part.module)) for part in spec.sections]
    tables = read_tables([*spec.joined, spec.claims])
    page = render(tables, figures, sections, spec.probes, spec.about)
    with writing(job.folder / "report.html") as draft:
        draft.write_text(page, encoding="utf-8")
