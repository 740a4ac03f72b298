"""Draws every figure that the tables allow, as PNG and PDF."""

import importlib

from matplotlib import rc_context

from beliefprobe.core.atomic import write_json, writing
from beliefprobe.engine.job import Job
from beliefprobe.report.figures.style import STYLE
from beliefprobe.report.jobs.specs import FiguresSpec
from beliefprobe.report.jobs.tables import read_tables

DOTS_PER_INCH = 150


def run(job: Job, spec: FiguresSpec) -> None:
    tables, folder, index = read_tables(spec.joined), job.folder / "figures", []
    with rc_context(STYLE):
        for module in spec.drawers:
            for drawing in importlib.import_module(module).draw(tables):
                for kind in ("png", "pdf"):
                    with writing(folder / f"{drawing.name}.{kind}") as draft:
                        drawing.figure.savefig(draft, dpi=DOTS_PER_INCH)
                    # The layout that the first file found serves the second.
                    drawing.figure.set_layout_engine("none")
                index.append(
                    {"name": drawing.name, "table": drawing.table, "caption": drawing.caption}
                )
    write_json(folder / "index.json", index)
