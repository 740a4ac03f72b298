"""Writes the page."""

from base64 import b64encode

from beliefprobe.atomic import read_json, writing
from beliefprobe.report.page import render
from beliefprobe.stages.job import Job
from beliefprobe.stages.tables import read_tables


def run(job: Job) -> None:
    folder = job.inputs["figures"] / "figures"
    figures = {
        each["name"]: each | {"png": b64encode((folder / f"{each['name']}.png").read_bytes()).decode()}
        for each in read_json(folder / "index.json")
    }
    page = render(read_tables(job.inputs["tables"]), figures, job.settings["about"])
    with writing(job.folder / "report.html") as draft:
        draft.write_text(page, encoding="utf-8")
